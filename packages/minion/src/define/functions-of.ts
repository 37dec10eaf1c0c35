import type { Arguments, Parameters } from '@brine/common/registry/bind-arguments.ts';
import type { Value } from '@brine/common/values/value.ts';
import type { Context } from './context.ts';
import { defineFunction, Outcome, type FunctionDefinition } from './define-function.ts';

type Define<Client> = <P extends Parameters>(
  summary: string,
  args: P,
  run: (client: Client, args: Arguments<P>) => Value | Outcome | Promise<Value | Outcome>,
) => FunctionDefinition;

/**
 * For a module whose functions all work through one client, such as a database's. `shared` are the
 * arguments that open it. They come last, unless a function's own arguments give them a place.
 */
export function functionsOf<S extends Parameters, Client>(
  shared: S,
  open: (context: Context, args: Arguments<S>) => Client | Promise<Client>,
): Record<'reader' | 'writer', Define<Client>> {
  const definer =
    (effect: FunctionDefinition['effect']): Define<Client> =>
    (summary, args, run) =>
      defineFunction({
        summary,
        args: { ...args, ...shared },
        effect,
        run: async (given, context) => run(await open(context, given), given),
      });
  return { reader: definer('reads-host'), writer: definer('changes-host') };
}
