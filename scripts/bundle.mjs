// One CommonJS file starts much faster than many ES modules.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { patchJsYaml, patchedFile } from './js-yaml-patch.mjs';

export const root = fileURLToPath(new URL('..', import.meta.url));
const { dependencies } = JSON.parse(readFileSync(`${root}package.json`, 'utf8'));

const patch = (name, filter, edit) => ({
  name,
  setup(bundler) {
    bundler.onLoad({ filter }, ({ path }) => ({
      contents: edit(readFileSync(path, 'utf8')),
      loader: 'default',
    }));
  },
});

export const PATCHES = [
  // A template asks whether a function exists without waiting, so its module must load at once.
  patch('registries', /[/]built-in\.ts$/, (source) => source.replaceAll('import(', 'require(')),
  patch('js-yaml', patchedFile, patchJsYaml),
  // piscina starts its threads from a file beside itself, and `.js` here would be an ES module.
  patch('piscina', /piscina[/]dist[/]index\.js$/, (source) =>
    source.replace("'worker.js'", "'piscina-worker.cjs'"),
  ),
];

/** The text of each entry point, by name, with all but the native dependencies inside. */
export async function bundle(entryPoints, options = {}) {
  const { outputFiles } = await build({
    write: false,
    absWorkingDir: root,
    entryPoints,
    outdir: 'dist',
    bundle: true,
    platform: 'node',
    target: 'node20.19',
    format: 'cjs',
    external: [...Object.keys(dependencies), '@napi-rs/nice'],
    plugins: PATCHES,
    define: { BUNDLED: 'true' },
    logLevel: 'warning',
    ...options,
  });
  return new Map(outputFiles.map(({ path, text }) => [basename(path, '.js'), text]));
}

/** By rename, since a running daemon may be about to start a worker from the same file. */
export function writeOutput(name, content, mode = 0o644) {
  const path = `${root}dist/${name}`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, content, { mode });
  renameSync(`${path}.${process.pid}`, path);
  return path;
}
