import { runInThisContext } from 'node:vm';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Dict, dict } from '../values/value.ts';
import { compileTarget } from './matcher.ts';

const web1 = { id: 'web1', grains: dict({ model: 'PX-200' }), pillar: new Dict() };

test('a compound target means what the same boolean expression means', () => {
  const { expression } = fc.letrec<{ expression: string }>((tie) => ({
    expression: fc.oneof(
      { maxDepth: 5 },
      fc.constantFrom('web1', 'db1'),
      tie('expression').map((inner) => `( ${inner} )`),
      tie('expression').map((inner) => `not ${inner}`),
      fc
        .tuple(tie('expression'), fc.constantFrom('and', 'or'), tie('expression'))
        .map((words) => words.join(' ')),
    ),
  }));
  const script: Record<string, string> = {
    web1: 'true',
    db1: 'false',
    not: '!',
    and: '&&',
    or: '||',
  };
  fc.assert(
    fc.property(expression, (target) => {
      const meant = runInThisContext(target.replace(/\w+/g, (word) => script[word]!));
      expect(compileTarget(target, 'compound').matches(web1)).toBe(meant);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a target says which data it reads, through nodegroups too', () => {
  const nodegroups = dict({ live: 'I@stage:live' });
  expect([...compileTarget('web* or L@a,b', 'compound').needs]).toEqual([]);
  expect([...compileTarget('G@a:b or N@live', 'compound', { nodegroups }).needs]).toEqual([
    'grains',
    'pillar',
  ]);
});

test('a nodegroup keeps its own parentheses, and cannot contain itself', () => {
  const nodegroups = dict({ either: 'db1 or web1', ring: 'web1 or N@ring' });
  expect(compileTarget('not N@either', 'compound', { nodegroups }).matches(web1)).toBe(false);
  expect(() => compileTarget('ring', 'nodegroup', { nodegroups })).toThrow('contains itself');
});

test('ignoring case does not turn \\D into \\d', () => {
  expect(compileTarget('model:\\D+-', 'grain_pcre').matches(web1)).toBe(true);
});

test('deep nesting is refused by name', () => {
  expect(() => compileTarget(`${'not '.repeat(5000)}a`, 'compound')).toThrow('at most 100 deep');
});
