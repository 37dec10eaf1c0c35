import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scalars, SEEDED, valuesOf } from '../../../../test/support/arbitrary-values.ts';
import { repr } from '../values/repr.ts';
import { dict, Dict, tuple } from '../values/value.ts';
import { dumpYaml } from './dump.ts';
import { loadYaml } from './load.ts';

test('what is written reads back the same, in every style', () => {
  const options = fc.record({
    flowStyle: fc.constantFrom(true, false, null),
    scalarStyle: fc.constantFrom('', '', "'", '"', '|'),
    indent: fc.integer({ min: 0, max: 10 }),
    width: fc.constantFrom(-1, 20, 80),
    allowUnicode: fc.boolean(),
    explicitStart: fc.boolean(),
  });
  const readsBack = (value, style) => {
    const text = dumpYaml([value, value], { ...style, sortKeys: false });
    expect(repr(loadYaml(text, 'f'))).toBe(repr([value, value]));
  };
  fc.assert(fc.property(valuesOf(scalars), options, readsBack), { ...SEEDED, numRuns: 1000 });
});

const loop = [];
loop.push(loop);

test.each([
  [
    'keys of mixed types stay in order',
    new Dict([
      ['b', 1],
      [1, 2],
    ]),
    '{b: 1, 1: 2}\n',
  ],
  ['bytes', dict({ k: Buffer.from([255, 0]) }), 'k: !!binary |\n  /wA=\n'],
  ['a tuple as a key', new Dict([[tuple([1, 2]), 3]]), '? [1, 2]\n: 3\n'],
  ['a list that holds itself', loop, '&id001\n- *id001\n'],
  ['a line separator', 'a\u2028b', '"a\\Lb"\n'],
])('%s', (_, value, wanted) => expect(dumpYaml(value)).toBe(wanted));
