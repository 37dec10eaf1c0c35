import { expect, test } from 'vitest';
import { meets } from './version.ts';

test('versions sort as PEP 440 says', () => {
  const rising =
    '0.9 1.0.dev1 1.0a1.dev2 1.0a1 1.0b2 1.0rc1 1.0 1.0.post1.dev1 1.0-1 1.2 1.10 1!0.1'.split(' ');
  for (const [i, low] of rising.entries()) {
    for (const high of rising.slice(i + 1)) {
      expect([low, high, meets(low, `>=${high}`), meets(high, `>=${low}`)]).toEqual([
        low,
        high,
        false,
        true,
      ]);
    }
  }
});

test.each([
  ['1.0', '', true],
  ['1.0', '== 1.0.0', true],
  ['1.0', '===1.0.0', false],
  ['1.0+deb1', '==1.0', true],
  ['1.0+deb1', '==1.0+deb2', false],
  ['1.0+deb1', '>1.0', false],
  ['1.0.post1', '>1.0', false],
  ['2.0rc1', '<2', false],
  ['1.4.9', '~=1.4.2', true],
  ['1.5', '~=1.4.2', false],
  ['1.10', '==1.1.*', false],
  ['1.5', '>=1, !=1.5.*', false],
  ['unknown', '>=1', false],
])('%s against "%s" is %s', (version, specifier, met) => {
  expect(meets(version, specifier)).toBe(met);
});
