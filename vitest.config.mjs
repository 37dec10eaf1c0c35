import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { PATCHED_LIBRARIES } from './scripts/patches.mjs';

export default defineConfig({
  plugins: PATCHED_LIBRARIES.map(({ name, file, edit }) => ({
    name,
    transform: (source, id) => (file.test(id) ? edit(source) : undefined),
  })),
  test: {
    include: ['packages/**/*.test.ts', 'test/**/*.test.ts'],
    server: { deps: { inline: PATCHED_LIBRARIES.map(({ name }) => name) } },
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // More than the cores, as many tests wait for time-outs and heartbeats.
    maxWorkers: Math.ceil(availableParallelism() * 1.5),
    maxConcurrency: 3,
  },
});
