import { expect } from 'vitest';
import type { Machine, StateResult } from './machine.ts';

/** States by ID, each as `[function, arguments]`. */
export type States = Record<string, [string, Record<string, unknown>?]>;

export function sls(states: States) {
  const line = ([id, [fun, args = {}]]: [string, States[string]]) =>
    JSON.stringify(id) +
    `: ${JSON.stringify({ [fun]: Object.entries(args).map(([key, value]) => ({ [key]: value })) })}`;
  return Object.entries(states).map(line).join('\n');
}

export function column<K extends keyof StateResult>(results: Record<string, StateResult>, key: K) {
  return Object.fromEntries(Object.entries(results).map(([id, result]) => [id, result[key]]));
}

/**
 * Checks that a dry run leaves what `look` prints alone and foresees which states change, that a
 * real run succeeds, and that a second changes nothing. Gives the first two, and what `look` then prints.
 */
export async function converge(machine: Machine, states: States, look: string) {
  const text = sls(states);
  const before = await machine.sh(look);
  const dry = await machine.apply(text, 'test=True');
  expect(await machine.sh(look)).toBe(before);
  const real = await machine.apply(text);
  const after = await machine.sh(look);
  const again = await machine.apply(text);
  expect(await machine.sh(look)).toBe(after);
  for (const id of Object.keys(states)) {
    const changed = Object.keys(real[id]!.changes).length > 0;
    expect([id, real[id], dry[id], again[id]]).toMatchObject([
      id,
      { result: true },
      { result: changed ? null : true },
      { result: true },
    ]);
    expect([id, again[id]!.changes]).toEqual([id, {}]);
  }
  return { dry, real, after };
}

/** The comments of states that must all fail, and leave what `look` prints alone. */
export async function refusals(machine: Machine, states: States, look: string) {
  const before = await machine.sh(look);
  const results = await machine.apply(sls(states));
  expect(Object.entries(results).filter(([, { result }]) => result !== false)).toEqual([]);
  expect(await machine.sh(look)).toBe(before);
  return column(results, 'comment');
}

/** The values of many calls, each written as in a template, from one process. */
export async function evaluate(machine: Machine, ...calls: string[]) {
  const list = calls.map((call) => call.replace(/^[\w.]+/, "salt['$&']")).join(', ');
  machine.write({ '/srv/salt/calls.jinja': `{{ [${list}] | tojson }}` });
  const ran = await machine.call(
    'slsutil.renderer',
    'salt://calls.jinja',
    'default_renderer=jinja|json',
  );
  const { local } = ran.json();
  if (!Array.isArray(local)) throw new Error(ran.stdout + ran.stderr);
  return local;
}

/** Makes the calls in order, as `evaluate` does, and checks each against the value beside it. */
export async function expectAnswers(machine: Machine, expected: [string, unknown][]) {
  const values = await evaluate(machine, ...expected.map(([call]) => call));
  expect(expected.map(([call], at) => [call, values[at]])).toEqual(expected);
}
