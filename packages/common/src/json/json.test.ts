import fc from 'fast-check';
import { expect, test } from 'vitest';
import { awkwardText, SEEDED, valuesOf } from '../../../../test/support/arbitrary-values.ts';
import { toPlain } from '../values/convert.ts';
import { repr } from '../values/repr.ts';
import { Dict, tuple } from '../values/value.ts';
import { dumpJson } from './dump.ts';
import { loadJson } from './load.ts';

test('what is written reads back the same', () => {
  const options = fc.record({
    indent: fc.constantFrom(null, 0, 2, '\t'),
    ensureAscii: fc.boolean(),
  });
  const readsBack = (value, style) => {
    expect(repr(loadJson(dumpJson(value, style), 'f'))).toBe(repr(value));
  };
  fc.assert(fc.property(valuesOf(awkwardText), options, readsBack), SEEDED);
});

test('it reads what JSON.parse reads', () => {
  const agrees = (text) => {
    const rounded = (_, item) => (typeof item === 'bigint' ? Number(item) : item);
    expect(JSON.stringify(toPlain(loadJson(text, 'f')), rounded)).toBe(
      JSON.stringify(JSON.parse(text)),
    );
  };
  fc.assert(fc.property(fc.json(), agrees), SEEDED);
});

test('order, floats and big integers survive', () => {
  const text = '{"9": 1.0, "1": 9007199254740993, "__proto__": [NaN, -Infinity, 1e+22]}';
  expect(dumpJson(loadJson(`\ufeff${text}\r\n`, 'f'))).toBe(text);
});

test.each([
  ['{\n"a": 1,\n}', 'f:3: expected a key in double quotes'],
  ['[1 2]', "expected ',' or ']'"],
  ['"a\nb"', 'f:1: expected a closing quote'],
  ['"\\x"', 'unknown escape'],
  ['01', 'expected the end'],
  ['', 'expected a JSON value'],
  ['['.repeat(300), 'nested more than 200'],
])('refuses %#', (text, message) => expect(() => loadJson(text, 'f')).toThrow(message));

test('what JSON cannot hold is an error', () => {
  const loop = [];
  loop.push(loop);
  expect(() => dumpJson(loop)).toThrow('contains itself');
  expect(() => dumpJson(new Dict([[tuple([]), 1]]))).toThrow('cannot be a tuple');
  expect(() => dumpJson(Buffer.from([255]))).toThrow('not UTF-8');
});
