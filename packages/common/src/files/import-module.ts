import { pathToFileURL } from 'node:url';

/**
 * Loads a user's ES module. The build keeps this file apart, as code that V8 restores from its cache
 * cannot use `import()`.
 */
export function importModule(path: string): Promise<Readonly<Record<string, unknown>>> {
  return import(pathToFileURL(path).href);
}
