import { str } from '@brine/common/values/repr.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import type { Context } from '../../define/context.ts';

export const saltenv = scalarText.optional();

/** The argument, else the run's or the config's `saltenv`; not that of the calling file. */
export function environmentOf({ opts }: Context, args: { readonly saltenv?: string }): string {
  return args.saltenv ?? str(opts.get('saltenv') ?? 'base');
}

/** The context in which a `cp` function's `salt://` addresses are looked up. */
export const inEnvironment = (context: Context, args: { readonly saltenv?: string }): Context => ({
  ...context,
  saltenv: environmentOf(context, args),
});
