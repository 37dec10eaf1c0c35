// Bundles each program into dist/. One CommonJS file starts much faster than many ES modules.
import { readFileSync } from 'node:fs';
import { build } from 'esbuild';
import { patchJsYaml, patchedFile } from './js-yaml-patch.mjs';

const root = new URL('..', import.meta.url).pathname;
const { dependencies } = JSON.parse(readFileSync(`${root}package.json`, 'utf8'));

const yamlPatch = {
  name: 'js-yaml-patch',
  setup(bundler) {
    bundler.onLoad({ filter: patchedFile }, ({ path }) => ({
      contents: patchJsYaml(readFileSync(path, 'utf8')),
    }));
  },
};

await build({
  absWorkingDir: root,
  entryPoints: { 'brine-call': 'packages/minion/src/cli/brine-call.ts' },
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  format: 'cjs',
  banner: { js: '#!/usr/bin/env node' },
  external: Object.keys(dependencies),
  plugins: [yamlPatch],
  logLevel: 'warning',
});
