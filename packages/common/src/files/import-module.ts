import { pathToFileURL } from 'node:url';

/** Loads a user's ES module. The build hands this `import()` to the launcher: see scripts/pack.mjs. */
export function importModule(path: string): Promise<Readonly<Record<string, unknown>>> {
  return import(pathToFileURL(path).href);
}
