import type { FunctionTable, Scope } from '@brine/common/render/scope.ts';
import type { Value } from '@brine/common/values/value.ts';
import { runDefinition, NotAvailable } from './call.ts';
import type { CallObserver, Context } from './context.ts';
import { Outcome } from './define-function.ts';

export type { CallObserver };

const valueOf = (returned: Value | Outcome): Value =>
  returned instanceof Outcome ? returned.value : returned;

/** The functions of `context`, as a template's `salt` offers them. */
export async function functionTable(
  context: Context,
  observe = context.observe,
): Promise<FunctionTable & { notes(): readonly string[] }> {
  const definitions = await context.functions.all();
  const notes = new Set<string>();
  const inner: Context = { ...context, caller: 'tree', note: (text) => void notes.add(text) };
  return {
    names: () => [...definitions.keys()],
    has: (name) => definitions.has(name),
    notes: () => [...notes],
    call(name, args, kwargs, from) {
      const definition = definitions.get(name);
      if (!definition) throw new NotAvailable(`'${name}' is not available.`);
      observe?.(name, definition, from);
      const returned = runDefinition(inner, name, definition, args, kwargs);
      return returned instanceof Promise ? returned.then(valueOf) : valueOf(returned);
    },
  };
}

/** What a template of the state tree sees, with `variables` over the standard ones. */
export function templateScope(
  context: Context,
  variables: Iterable<readonly [string, Value]> = [],
): Scope {
  const { config, tree, saltenv, log, opts } = context;
  return {
    settings: config,
    tree,
    saltenv,
    log,
    deadline: context.deadline,
    variables: new Map([['opts', opts], ['saltenv', saltenv], ...variables]),
    lazy: new Map([
      ['grains', () => context.grains.current()],
      ['pillar', () => context.pillar.current()],
    ]),
    functions: () => functionTable(context),
  };
}
