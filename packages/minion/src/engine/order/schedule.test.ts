import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toValue } from '@brine/common/values/convert.ts';
import { lower } from '../compile/compile.ts';
import { parseSls } from '../compile/parse-sls.ts';
import { buildSchedule } from './schedule.ts';

function schedule(args: object[][]) {
  const sls = new Map(args.map((each, i) => [`s${i}`, { 'test.nop': each }]));
  const origin = { sls: 'a', saltenv: 'base', place: { file: 'a.sls' } };
  const { states, problems } = lower(
    parseSls({ value: toValue(sls), placeOf: () => undefined }, origin),
  );
  expect(problems).toEqual([]);
  const { steps, cycles } = buildSchedule(states);
  return { ids: steps.filter(({ trial }) => !trial).map(({ state }) => state.id), cycles };
}

const SIZE = 8;
const WAITING = ['require', 'watch_any', 'onfail_all', 'onchanges', 'prereq_in'];
const LEADING = ['require_in', 'watch_in', 'onchanges_in', 'prereq'];
const position = fc.nat(SIZE - 1);
const edge = fc.tuple(position, position, fc.constantFrom(...WAITING, ...LEADING));
const shuffled = fc.shuffledSubarray([...Array(SIZE).keys()], { minLength: SIZE });

test('requisites that agree with some order are all kept, with no false cycle', () => {
  const property = fc.property(shuffled, fc.array(edge, { maxLength: 14 }), (order, edges) => {
    const lists = order.map((): Record<string, string[]> => ({}));
    const pairs = edges
      .filter(([a, b]) => a !== b)
      .map(([a, b, kind]) => {
        const [early, late] = [order[Math.min(a, b)]!, order[Math.max(a, b)]!];
        const [from, to] = WAITING.includes(kind) ? [late, early] : [early, late];
        (lists[from]![kind] ??= []).push(`s${to}`);
        return [`s${early}`, `s${late}`] as const;
      });
    const { ids, cycles } = schedule(lists.map((list) => [list]));
    expect(cycles).toEqual([]);
    expect(ids.toSorted()).toEqual(lists.map((_, i) => `s${i}`));
    for (const [early, late] of pairs) expect(ids.indexOf(early)).toBeLessThan(ids.indexOf(late));
  });
  fc.assert(property, { seed: 6, numRuns: 400 });
});

test('a state that must both precede and follow its prereq target is a cycle', () => {
  const { cycles } = schedule([[{ prereq: ['s1'] }, { require: ['s1'] }], []]);
  expect(cycles[0]?.message).toMatch(/s0 .*\n.*s1 .*\n.*s0 /);
});

test('a long ring overflows no stack, and is shown shortened', () => {
  const length = 20_000;
  const ring = Array.from({ length }, (_, i) => [{ require: [`s${(i + 1) % length}`] }]);
  const { cycles } = schedule(ring);
  expect(cycles).toHaveLength(1);
  expect(cycles[0]?.message).toContain('... 19960 more');
});
