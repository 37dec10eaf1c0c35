import { writeFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { loadMinionConfig } from '@brine/common/config/minion.ts';
import { Dict } from '@brine/common/values/value.ts';
import { pillarTree } from '../../../../test/support/pillar-tree.ts';
import { createGrains } from './grains.ts';

vi.mock('../grains/core/collect.ts', () => ({ collectCore: async () => new Dict() }));

test('a reload that fails leaves the last good grains, and the next one works', async () => {
  const { root, log } = pillarTree({ 'etc/minion': 'root_dir: @ROOT@', 'etc/grains': 'role: web' });
  const grains = createGrains({ id: 'web', loaded: loadMinionConfig(`${root}/etc`), log });
  const role = async () => (await grains.report()).grains.get('role');
  expect(await role()).toBe('web');
  writeFileSync(`${root}/etc/grains`, 'role: [');
  await expect(grains.reload()).rejects.toThrow('etc/grains:1');
  expect(await role()).toBe('web');
  writeFileSync(`${root}/etc/grains`, 'role: db');
  await grains.reload();
  expect(await role()).toBe('db');
});
