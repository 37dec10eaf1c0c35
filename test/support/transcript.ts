import type { Machine } from './machine.ts';

/** A state's arguments, under its function: `{ 'pkg.installed': { name: 'vim' } }`. */
export type States = Record<string, Record<string, Record<string, unknown>>>;

/**
 * Applies states in one run. Gives the result and changes of each, and under them its comment. A
 * state whose ID starts with `_` only sets the scene, and is left out unless it fails.
 */
export async function transcript(machine: Machine, states: States, ...args: string[]) {
  const declarations = Object.entries(states).flatMap(([id, state]) =>
    Object.entries(state).map(([fun, given]) => {
      const listed = Object.entries(given).map(([key, value]) => ({ [key]: value }));
      return `${id}: ${JSON.stringify({ [fun]: listed })}`;
    }),
  );
  const results = await machine.apply(declarations.join('\n'), ...args);
  return Object.entries(results)
    .filter(([id, { result }]) => !id.startsWith('_') || result === false)
    .map(([id, { result, changes, comment }]) => {
      const summary = `${id}: ${result} ${JSON.stringify(changes).replaceAll('"', '')}`;
      return [summary, ...comment.split('\n').filter(Boolean)].join('\n  ');
    })
    .join('\n');
}

/** The values of template expressions, all from one process. */
export async function evaluate(machine: Machine, ...expressions: string[]) {
  machine.write({ '/srv/salt/asked.sls': `{{ [${expressions.join(', ')}] | tojson }}` });
  const called = await machine.call(
    'slsutil.renderer',
    'salt://asked.sls',
    'default_renderer=jinja|json',
  );
  const { local } = called.json();
  if (!Array.isArray(local)) throw new Error(String(local));
  return local;
}
