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
    maxWorkers: '100%',
    maxConcurrency: 3,
  },
});
