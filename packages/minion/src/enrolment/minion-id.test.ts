import { expect, test, vi } from 'vitest';
import { minionId } from './minion-id.ts';

vi.mock('../host/names.ts', () => ({ fullyQualifiedName: async () => 'Web1.EU.example.com' }));

test.for([
  [{}, 'Web1.EU.example.com'],
  [{ minion_id_lowercase: true }, 'web1.eu.example.com'],
  [{ minion_id_remove_domain: true }, 'Web1'],
  [{ minion_id_remove_domain: 'eu.example.com' }, 'Web1'],
  [{ minion_id_remove_domain: 'example.org' }, 'Web1.EU.example.com'],
])("with %o, the host's name gives the id %s", async ([config, id]) => {
  expect(await minionId(config)).toEqual({ id, derived: id });
});
