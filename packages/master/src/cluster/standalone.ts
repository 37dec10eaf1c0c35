import { randomUUID } from 'node:crypto';
import type { Cluster } from './cluster.ts';

export function standalone(): Cluster {
  const id = randomUUID();
  return {
    id,
    shared: false,
    tell: () => {},
    listen: () => () => {},
    living: async () => [id],
    elsewhere: async () => new Map(),
    expected: async () => new Set(),
    claim: async () => {},
    stop: async () => {},
  };
}
