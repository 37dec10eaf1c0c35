import { expect, test } from 'vitest';
import { pillarTree } from '../../../../test/support/pillar-tree.ts';
import { ReadAhead } from './read-ahead.ts';

test('the guess grows only when most of the last one was used', async () => {
  const { root } = pillarTree({});
  const names = Array.from({ length: 2000 }, (_, i) => `f${i}`);
  const earlier = new ReadAhead(root, 'base', 'f0');
  for (const name of names) earlier.note(name);
  await earlier.save();
  const secondGuess = (used) => {
    const ahead = new ReadAhead(root, 'base', 'f0');
    expect(ahead.after('f0')).toEqual(names.slice(1, 257));
    for (const name of names.slice(1, used)) ahead.note(name);
    return ahead.after('f257').length;
  };
  expect(secondGuess(10)).toBe(256);
  expect(secondGuess(200)).toBeGreaterThan(256);
});
