import type { Parameters } from '@brine/common/registry/bind-arguments.ts';
import { str } from '@brine/common/values/repr.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import type { Context } from '../../define/context.ts';
import {
  defineFunction,
  type FunctionDefinition,
  type FunctionSpec,
} from '../../define/define-function.ts';

export const saltenv = scalarText
  .optional()
  .describe(
    'The environment of the state tree to read. Without it, the `saltenv` of the state run or of the config, or else `base`.',
  );

/** The argument, else the run's or the config's `saltenv`; not that of the calling file. */
export function environmentOf({ opts }: Context, args: { readonly saltenv?: string }): string {
  return args.saltenv ?? str(opts.get('saltenv') ?? 'base');
}

/** Declares a function whose `salt://` addresses resolve in `environmentOf` its arguments. */
export const inEnvironment = <P extends Parameters & { saltenv: typeof saltenv }>(
  spec: FunctionSpec<P>,
): FunctionDefinition =>
  defineFunction<P>({
    ...spec,
    run: (args, context) => spec.run(args, { ...context, saltenv: environmentOf(context, args) }),
  });
