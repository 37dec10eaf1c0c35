import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { patchJsYaml, patchedFile } from './scripts/js-yaml-patch.mjs';

export default defineConfig({
  plugins: [
    {
      name: 'js-yaml-patch',
      transform: (source, id) => (patchedFile.test(id) ? patchJsYaml(source) : undefined),
    },
  ],
  test: {
    include: ['packages/**/*.test.ts', 'test/**/*.test.ts'],
    server: { deps: { inline: ['js-yaml'] } },
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // More than the cores, as many tests wait for time-outs and heartbeats.
    maxWorkers: Math.ceil(availableParallelism() * 1.5),
    maxConcurrency: 3,
  },
});
