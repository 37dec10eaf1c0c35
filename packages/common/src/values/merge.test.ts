import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mappingsOf, SEEDED, valuesOf } from '../../../../test/support/arbitrary-values.ts';
import { loadYaml } from '../yaml/load.ts';
import { equals } from './compare.ts';
import { merge, MERGE_STRATEGIES } from './merge.ts';
import { repr } from './repr.ts';
import { Dict, Float } from './value.ts';

const keys = fc.constantFrom('a', 'b', 'c', 1);
const items = valuesOf(keys, fc.constantFrom(1, true, new Float(1), '1', 'a', null));
const mappings = mappingsOf(keys, items);

const containers = (value) =>
  value instanceof Dict || Array.isArray(value)
    ? [value, ...[...value.values()].flatMap(containers)]
    : [];

test('no strategy changes its inputs or shares anything with them', () => {
  const leavesAlone = (a, b, strategy, lists) => {
    const before = repr([a, b]);
    const inputs = new Set(containers([a, b]));
    expect(containers(merge(a, b, strategy, { lists })).some((c) => inputs.has(c))).toBe(false);
    expect(repr([a, b])).toBe(before);
  };
  const strategies = fc.constantFrom(...MERGE_STRATEGIES);
  fc.assert(fc.property(mappings, mappings, strategies, fc.boolean(), leavesAlone), SEEDED);
});

test('keys keep the order in which they first came, and merging again changes nothing', () => {
  const settles = (a, b, lists) => {
    const once = merge(a, b, 'recurse', { lists });
    expect([...once.keys()]).toEqual([...new Set([...a.keys(), ...b.keys()])]);
    expect(repr(merge(once, b, 'recurse', { lists }))).toBe(repr(once));
  };
  fc.assert(fc.property(mappings, mappings, fc.boolean(), settles), SEEDED);
});

test('a later list adds exactly the items that equal none of the earlier', () => {
  const joins = (a, b) => {
    const merged = merge(new Dict([['l', a]]), new Dict([['l', b]]), 'recurse', { lists: true });
    const added = b.filter((item) => !a.some((other) => equals(item, other)));
    expect(repr(merged.get('l'))).toBe(repr([...a, ...added]));
  };
  fc.assert(fc.property(fc.array(items), fc.array(items), joins), SEEDED);
});

test('aggregate joins only what both sides tag, across files', () => {
  const [first, second, third] = [
    'l: !aggregate 1\nm: !aggregate {x: 1}\nplain: {x: 1}\nhalf: [1]',
    'l: !aggregate [1, 2]\nm: !aggregate {y: 2}\nplain: {y: 2}\nhalf: !aggregate 2',
    'l: !aggregate 3',
  ].map((text) => loadYaml(text, 'f', { dialect: 'yamlex' }));
  const merged = merge(merge(first, second, 'aggregate'), third, 'smart', {
    renderer: 'jinja|yamlex',
  });
  expect(repr(merged)).toBe(
    "{'l': [1, 2, 3], 'm': {'x': 1, 'y': 2}, 'plain': {'y': 2}, 'half': [2]}",
  );
});

test('an unknown strategy and a cycle are errors', () => {
  const loop = new Dict();
  loop.set('a', loop);
  expect(() => merge(new Dict(), new Dict(), 'recures')).toThrow("did you mean 'recurse'");
  expect(() => merge(loop, new Dict())).toThrow('contains itself');
});
