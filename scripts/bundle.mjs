// One CommonJS file starts much faster than many ES modules.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { patchJsYaml, patchedFile } from './js-yaml-patch.mjs';

export const root = fileURLToPath(new URL('..', import.meta.url));
const { dependencies } = JSON.parse(readFileSync(`${root}package.json`, 'utf8'));

const yamlPatch = {
  name: 'js-yaml-patch',
  setup(bundler) {
    bundler.onLoad({ filter: patchedFile }, ({ path }) => ({
      contents: patchJsYaml(readFileSync(path, 'utf8')),
    }));
  },
};

// piscina starts its threads from a file beside itself, and `.js` here would be an ES module.
const piscinaWorker = {
  name: 'piscina-worker',
  setup(bundler) {
    bundler.onLoad({ filter: /piscina[/]dist[/]index\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace("'worker.js'", "'piscina-worker.cjs'"),
    }));
  },
};

/** Bundles each entry point to `dist/NAME.cjs`, with all but the native dependencies inside. */
export async function bundle(entryPoints, options = {}) {
  const { outputFiles } = await build({
    write: false,
    absWorkingDir: root,
    entryPoints,
    outdir: 'dist',
    outExtension: { '.js': '.cjs' },
    bundle: true,
    platform: 'node',
    target: 'node20.19',
    format: 'cjs',
    external: [...Object.keys(dependencies), '@napi-rs/nice'],
    plugins: [yamlPatch, piscinaWorker],
    logLevel: 'warning',
    ...options,
  });
  // By rename, since a running daemon may be about to start a worker from one of these.
  for (const { path, text } of outputFiles) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}.${process.pid}`, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
    renameSync(`${path}.${process.pid}`, path);
  }
}
