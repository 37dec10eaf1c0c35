import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { PATCHED_LIBRARIES } from './patches.mjs';

export const root = fileURLToPath(new URL('..', import.meta.url));
export const manifest = JSON.parse(readFileSync(`${root}package.json`, 'utf8'));
export const NATIVE_LIBRARIES = Object.keys(manifest.dependencies);

export const patch = (name, filter, edit) => ({
  name,
  setup(bundler) {
    bundler.onLoad({ filter }, ({ path }) => ({
      contents: edit(readFileSync(path, 'utf8')),
      loader: 'default',
    }));
  },
});

export const PATCHES = PATCHED_LIBRARIES.map(({ name, file, edit }) => patch(name, file, edit));

/** Bundles all but the native dependencies, and writes nothing. */
export function runEsbuild(entryPoints, options) {
  return build({
    write: false,
    absWorkingDir: root,
    entryPoints,
    outdir: 'dist',
    bundle: true,
    platform: 'node',
    target: 'node20.19',
    format: 'cjs',
    external: NATIVE_LIBRARIES,
    plugins: PATCHES,
    logLevel: 'warning',
    ...options,
  });
}

/** The text of each entry point, by name. */
export async function bundle(entryPoints, options) {
  const { outputFiles } = await runEsbuild(entryPoints, options);
  return new Map(outputFiles.map(({ path, text }) => [basename(path, '.js'), text]));
}

/** By rename, since a running daemon goes on reading the file that it has open. */
export function writeOutput(name, content, mode = 0o644) {
  const path = `${root}dist/${name}`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, content, { mode });
  renameSync(`${path}.${process.pid}`, path);
  return path;
}
