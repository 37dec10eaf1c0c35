import { expect, test } from 'vitest';
import * as z from 'zod';
import { parametersOf } from './describe.ts';
import { Registry } from './registry.ts';

interface Definition {
  kind: 'state';
  reloads?: boolean;
  slow?: boolean;
}

const own: Definition = { kind: 'state' };
const registry = new Registry<Definition>('state', {
  pkg: async () => ({
    traits: { reloads: true },
    installed: { kind: 'state', slow: true },
    held: { kind: 'state', reloads: false },
  }),
}).with({
  modules: () => ['pkg'],
  load: async () => {},
  definitions: () => new Map(['pkg.installed', 'pkg.extra'].map((name) => [name, own])),
  reasons: () => [],
});

test.each([
  ["an override has the built-in's traits", 'pkg.installed', { reloads: true, slow: true }],
  ["a definition's trait wins over its module's", 'pkg.held', { reloads: false }],
  ["an addition has its module's traits", 'pkg.extra', { reloads: true }],
  ['an unknown module has none', 'site.url', {}],
])('%s', async (_, name, traits) => {
  const { kind: __, ...found } = await registry.traitsOf(name);
  expect(found).toEqual(traits);
});

test('`builtIn` passes over the supplement, and `traits` is no definition', async () => {
  expect(await registry.get('pkg.installed')).toBe(own);
  expect([...(await registry.builtIn.all()).keys()]).toEqual(['pkg.installed', 'pkg.held']);
});

test('a default is described alike with and without a check after it', () => {
  const word = z.string().default('now');
  const { taken } = parametersOf({ args: { plain: word, checked: word.pipe(z.string().min(1)) } });
  expect(taken.map((parameter) => parameter.default)).toEqual(["'now'", "'now'"]);
});
