import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { awkwardText, SEEDED } from '../../../../test/support/arbitrary-values.ts';
import { SourceError } from '../errors/source-error.ts';
import { repr } from '../values/repr.ts';
import { loadYaml, loadYamlDocument } from './load.ts';

const read = (text, dialect?) => repr(loadYaml(text, 'f.sls', { dialect }));

test.each([
  ['<<: [{a: 1}, {a: 2, b: 2}]', "{'a': 1, 'b': 2}"],
  ['a: =\nb: <<', "{'a': '=', 'b': '<<'}"],
  ['a: 1\n\t\nb:\n-\tc', "{'a': 1, 'b': ['c']}"],
  ['\ufeffa: |\r\n  x\r\nb: |+\r\n  y', "{'a': 'x\\n', 'b': 'y'}"],
  ['%TAG !y! tag:yaml.org,2002:\n---\n!y!str 5', "'5'"],
  ['[!!set {a, b}, !!pairs [a: 1, a: 2]]', "[['a', 'b'], [('a', 1), ('a', 2)]]"],
  ['# nothing', 'None'],
])('reads %j', (text, wanted) => expect(read(text)).toBe(wanted));

test.each([
  ['a: [1]\na: [2]', "{'a': [2]}"],
  ['a: {x: !aggregate 1, y: 1}\na: {x: !aggregate 2}', "{'a': {'x': [1, 2]}}"],
  ['a: !aggregate\na: !aggregate [1, 1]\na: !aggregate 1', "{'a': [1, 1]}"],
  ['a: &a !aggregate [1]\nb: *a\nb: !aggregate 2\nb: !aggregate 3', "{'a': [1], 'b': [1, 2, 3]}"],
  [
    'a: !aggregate 1\na: !aggregate 2\nb: &b {c: !aggregate 1, c: !aggregate 2}\nd: *b\nd: {c: !aggregate 3}',
    "{'a': [1, 2], 'b': {'c': [1, 2]}, 'd': {'c': [1, 2, 3]}}",
  ],
])('yamlex reads %j', (text, wanted) => expect(read(text, 'yamlex')).toBe(wanted));

test.each([
  ['a: 1\nb: echo note: done', 'f.sls:2: a key is not allowed here'],
  ['a:\n  - *.conf', 'f.sls:2: the name of an anchor or alias'],
  [
    'a: &port 1\nb: *prot',
    "f.sls:2: the alias *prot has no anchor before it (did you mean 'port'?)",
  ],
  ['a: &a [*a]', 'lies within its own anchor'],
  ['a:\xa01\nb: 2', 'a no-break space'],
  ['a:\n\tb: 1', 'f.sls:2: tab characters'],
  ['a: @daily', 'quote a value that starts with @'],
  ['a: "\\d"', 'unknown escape \\d'],
  ['a: {{ b }}', 'that Jinja did not render'],
  ['1: a\n1.0: b', "f.sls:2: found conflicting ID '1.0'"],
  ['a: 1\n---\nb: 2', 'f.sls:3: a second document'],
  ['a: !aggregate 1', 'it needs the yamlex renderer'],
  ['a: !!int x', 'cannot read this as !!int'],
  ['a: !!python/object/apply:os.system [id]', 'cannot read this as !!python/object'],
  ['<<: 1', '<< takes a mapping'],
  ['a: 1\n# \x1b', 'f.sls:2: the control character U+001b'],
])('refuses %j', (text, message) => expect(() => read(text)).toThrow(message));

describe('limits', () => {
  const chain = (count, body) =>
    Array.from({ length: count }, (_, i) => `a${i}: &a${i} ${i ? body(`*a${i - 1}`) : '[x]'}`).join(
      '\n',
    );

  test('an alias bomb is refused, whether of values or of text', () => {
    const bomb = chain(30, (alias) => `[${alias}, ${alias}, ${alias}]`);
    expect(() => read(bomb)).toThrow('aliases expand to more than 2000000 values');
    const long = `a: &a ${'x'.repeat(1e6)}\nb: [${'*a, '.repeat(500)}]`;
    expect(() => read(long)).toThrow('aliases expand');
  });

  test('200 levels are read, and more are refused, through aliases too', () => {
    const nested = (depth) => `${'['.repeat(depth)}1${']'.repeat(depth)}`;
    expect(read(nested(200))).toBe(nested(200));
    for (const text of [nested(201), nested(1e5), chain(300, (alias) => `[${alias}]`)]) {
      expect(() => read(text)).toThrow('nested more than 200 levels');
    }
  });

  test('a huge number is refused', () => {
    expect(() => read('9'.repeat(5000))).toThrow('more than 4300 digits');
  });
});

test('a document knows the line and the typed text of each key, merged ones too', () => {
  const document = loadYamlDocument('base: &b\n  id: 007\n\nuse:\n  <<: *b\n  80: [x]\n', 'f');
  const use = document.value.get('use');
  expect([document.lineOf(document.value, 'use'), document.lineOf(use, 80)]).toEqual([4, 6]);
  expect([document.lineOf(use, 'id'), document.typedText(use, 'id')]).toEqual([2, '007']);
  expect([document.lineOf(use, 'nope'), document.typedText(use, 80)]).toEqual([
    undefined,
    undefined,
  ]);
});

test('any text gives a value or a fault with a line', () => {
  const settles = (text) => {
    try {
      return loadYaml(text, 'f') !== undefined;
    } catch (error) {
      return error instanceof SourceError && error.place.line >= 1;
    }
  };
  const texts = fc.sample(awkwardText, { ...SEEDED, numRuns: 3000 });
  expect(texts.filter((text) => !settles(text))).toEqual([]);
});
