import { bindCall } from '@brine/common/registry/bind-call.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from './context.ts';
import { Outcome, type FunctionDefinition } from './define-function.ts';

export const valueOf = (returned: Value | Outcome): Value =>
  returned instanceof Outcome ? returned.value : returned;

/** Binds the arguments and runs a function, without a promise unless the function makes one. */
export function runDefinition(
  context: Context,
  name: string,
  definition: FunctionDefinition,
  args: readonly Value[],
  kwargs: Dict,
): Value | Outcome | Promise<Value | Outcome> {
  const bound = bindCall(name, definition.args, args, kwargs, context.log);
  if (definition.effect !== 'changes-host') return definition.run(bound, context);
  // On the master's own host, it may write into the state tree.
  const refresh = (): void => context.tree.refresh?.();
  const returned = definition.run(bound, context);
  if (returned instanceof Promise) return returned.finally(refresh);
  refresh();
  return returned;
}

/** Calls a function by name, for its value and return code. */
export async function invoke(
  context: Context,
  name: string,
  args: readonly Value[] = [],
  kwargs = new Dict(),
): Promise<Outcome> {
  const returned = await runDefinition(
    context,
    name,
    await context.functions.require(name),
    args,
    kwargs,
  );
  return returned instanceof Outcome ? returned : new Outcome(returned, 0);
}

/** For a call whose value goes to a template or a slot, which would take a withheld diff for the real one. */
export const READ_ON_HOST = { reportsToMaster: false, showChanges: undefined } as const;
