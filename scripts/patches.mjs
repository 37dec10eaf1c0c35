// Applies patches/*.patch in memory, for the bundles and the tests alike. node_modules is not changed.
import { readdirSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { applyPatch, parsePatch } from 'diff';

const root = new URL('..', import.meta.url);

/** Each patch is a unified diff of one file, and is named after its library. */
function readPatch(fileName) {
  const name = basename(fileName, '.patch');
  const [patch, ...others] = parsePatch(readFileSync(new URL(`patches/${fileName}`, root), 'utf8'));
  if (others.length > 0) throw new Error(`patches/${fileName} may change only one file`);
  const path = patch.oldFileName.replace(/^a\//, '');
  function edit(source) {
    const patched = applyPatch(source, patch);
    if (patched === false) throw new Error(`patches/${fileName} no longer fits ${path}`);
    return patched;
  }
  // Tried at once, since a library that has renamed the file would never ask for the edit.
  edit(readFileSync(new URL(path, root), 'utf8'));
  return { name, file: new RegExp(`/${path.replaceAll('.', '\\.')}$`), edit };
}

export const PATCHED_LIBRARIES = readdirSync(new URL('patches', root))
  .filter((fileName) => fileName.endsWith('.patch'))
  .map(readPatch);
