import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toPlain, toValue } from '@brine/common/values/convert.ts';
import { DriftGroups, type Names } from './groups.ts';

const state = (id: string, changes: object, more = {}) => ({
  [`file_|-${id}_|-${id}_|-managed`]: { result: null, comment: '', changes, ...more },
});

function groupsOf(runs: Record<string, unknown>, names: Names[] = []) {
  const groups = new DriftGroups();
  for (const id of Object.keys(runs)) groups.know(names.find(([own]) => own === id) ?? [id]);
  for (const [id, run] of Object.entries(runs))
    groups.add({ id, value: toValue(run), retcode: 0, returned: true });
  type Shown = { status: string; minions: string[]; states: { changes: { diff: string } }[] };
  return (toPlain(groups.report()) as { groups: Shown[] }).groups;
}

function diffsOf(diffs: Record<string, string>, names?: Names[]) {
  const runs = Object.entries(diffs).map(([id, diff]) => [id, state('f', { diff })]);
  return groupsOf(Object.fromEntries(runs), names).map(({ minions, states }) => [
    minions.join(),
    states[0]!.changes.diff,
  ]);
}

test('timings, order and states without changes do not split a group', () => {
  const groups = groupsOf({
    a: { ...state('x', { a: 1, m: 2 }, { duration: 1 }), ...state('y', {}, { __run_num__: 1 }) },
    z: {
      ...state('y', {}),
      ...state('x', { m: 2, z: 1 }, { duration: 2, __run_num__: 1 }),
      ...state('fine', {}, { result: true }),
    },
  });
  expect(groups).toMatchObject([
    { minions: ['a', 'z'], states: [{ id: 'x', changes: { '<id>': 1, m: 2 } }, { id: 'y' }] },
  ]);
});

test("a name may be a minion's own in one place, and everyone's in another", () => {
  expect(diffsOf({ web1: 'web1 web1', web2: 'web2 web1', web3: 'web3 web1' })).toEqual([
    ['web1,web2,web3', '<id> web1'],
  ]);
  const names: Names[] = [
    ['a', 'a', 'a.lan'],
    ['b', 'box', 'box.lan'],
  ];
  expect(diffsOf({ a: '\na_a.lan.pem', b: '\nbox_box.lan.pem' }, names)).toEqual([
    ['a,b', '\n<host>_<fqdn>.pem'],
  ]);
});

test('names within a list are put aside too, and its order counts', () => {
  const listing = (...hosts: string[]) => state('f', { hosts });
  const runs = { a: listing('a', 'x'), b: listing('b', 'x'), c: listing('x', 'c') };
  expect(groupsOf(runs)).toMatchObject([
    { minions: ['a', 'b'], states: [{ changes: { hosts: ['<id>', 'x'] } }] },
    { minions: ['c'] },
  ]);
});

test.each([
  ['part of a word', { web1: 'web10', web2: 'web20' }],
  ["another's name", { web1: 'web2', web2: 'web1' }],
  ['a placeholder as text', { web1: 'web1', web2: '<id>' }],
  ['the letter of an escape', { n: '\n', t: '\t' }],
])('%s is no likeness', (_, diffs) => {
  expect(diffsOf(diffs)).toEqual(Object.entries(diffs));
});

test('what is no state run, or holds a failure, has failed', () => {
  const groups = groupsOf({ a: true, b: [], c: state('x', {}, { result: false }), d: {} });
  expect(groups.map(({ status }) => status)).toEqual(['failed', 'failed', 'failed', 'clean']);
});

test('minions that are busy with other runs are one group', () => {
  const busy = (pid: number) => [`The function "state.apply" is running as PID ${pid} and was…`];
  expect(groupsOf({ a: busy(1), b: busy(2) })).toMatchObject([
    { minions: ['a', 'b'], errors: ['The function "state.apply" is running'] },
  ]);
});

test("a group's report, with a minion's names put in, is that minion's", () => {
  const names: Names[] = [['a', 'b'], ['b', 'h'], ['a.b', 'a'], ['c']];
  const word = fc.constantFrom('a', 'b', 'c', 'h', '.', '\n', '\0', '\\', 'é');
  const text = fc.array(word, { maxLength: 3 }).map((words) => words.join(''));
  fc.assert(
    fc.property(fc.array(text, { minLength: 4, maxLength: 4 }), (texts) => {
      const diffs = Object.fromEntries(names.map(([id], i) => [id, texts[i]!]));
      const restored = diffsOf(diffs, names).flatMap(([minions, diff]) =>
        names
          .filter(([id]) => minions!.split(',').includes(id))
          .map(([id, host]) => [id, diff!.replaceAll('<id>', id).replaceAll('<host>', host!)]),
      );
      expect(Object.fromEntries(restored)).toEqual(diffs);
    }),
    { seed: 9, numRuns: 300 },
  );
});
