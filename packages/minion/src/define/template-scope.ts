import { NotAvailable } from '@brine/common/registry/registry.ts';
import type { FunctionTable, Scope } from '@brine/common/template/scope.ts';
import type { Value } from '@brine/common/values/value.ts';
import { READ_ON_HOST, runDefinition, valueOf } from './call.ts';
import type { Context } from './context.ts';
import { completeOnly } from './grain-faults.ts';

/** The functions of `context`, as a template's `salt` offers them. */
export async function functionTable(context: Context): Promise<Required<FunctionTable>> {
  const { functions } = context;
  const notes = new Set<string>();
  const note = (text: string): void => void notes.add(text);
  const render = { ...context.render, note };
  const inner: Context = { ...context, ...READ_ON_HOST, caller: 'tree', render };
  await functions.prepare([]);
  return {
    prepare: (modules) => functions.prepare(modules),
    names: (module) => [...functions.known(module).keys()],
    has: (name) => functions.peek(name) !== undefined,
    traitsOf: (name) => functions.peekTraits(name),
    notes: () => [...notes],
    reasons: (module) => functions.reasons(module),
    call(name, args, kwargs, from) {
      const definition = functions.peek(name);
      if (!definition) throw new NotAvailable(`'${name}' is not available.`);
      render.observe?.(name, definition, from);
      const returned = runDefinition(inner, name, definition, args, kwargs);
      return returned instanceof Promise ? returned.then(valueOf) : valueOf(returned);
    },
    runPython: (source, variables) => context.extensions.runPython(inner, source, variables),
  };
}

/** What a template of the state tree sees, with `variables` over the standard ones. */
export function templateScope(
  context: Context,
  variables: Iterable<readonly [string, Value]> = [],
): Scope {
  const { config, tree, saltenv, log, opts } = context;
  const grains = completeOnly(context.grains);
  return {
    settings: config,
    tree,
    saltenv,
    log,
    deadline: context.render.deadline,
    variables: new Map([['opts', opts], ['saltenv', saltenv], ...variables]),
    lazy: new Map([
      ['grains', () => grains.current()],
      ['pillar', () => context.pillar.current()],
    ]),
    functions: () => functionTable({ ...context, grains }),
  };
}
