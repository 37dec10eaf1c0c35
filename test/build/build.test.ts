import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { PATCHED_LIBRARIES } from '../../scripts/patches.mjs';
import { withSharedShapes } from '../../scripts/spreads.mjs';

test('only object literals that start with a spread are rewritten, and they keep their meaning', () => {
  const source = `
    const a = JSON.parse('{"__proto__": 1, "x": 2}');
    const { ...rest } = { ...a, inner: { ...a, x: 3 } };
    JSON.stringify([rest, { ...a }, { y: 1, ...a }, [...'ab', 1], '{ ...a, b }']);`;
  const rewritten = withSharedShapes(source);
  expect(rewritten.split('...null, ')).toHaveLength(3);
  expect(runInNewContext(rewritten)).toBe(runInNewContext(source));
});

test.each(PATCHED_LIBRARIES)('the patch of $name refuses any other source', ({ name, edit }) => {
  expect(() => edit('function read() {}')).toThrow(`patches/${name}.patch no longer fits`);
});
