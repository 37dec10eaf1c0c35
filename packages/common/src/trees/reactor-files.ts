import { BrineError } from '../errors/error.ts';
import { expandPath } from '../files/expand-path.ts';
import { parseSaltUrl } from './salt-url.ts';
import type { Tree } from './tree.ts';

export interface ReactorFile {
  readonly path: string;
  readonly label: string;
  /** Its name in the state tree. */
  readonly name?: string;
  readonly saltenv: string;
}

/** The files of one address in the `reactor` setting: a `salt://` address, or a path or glob. */
export async function reactorFilesAt(address: string, tree: Tree): Promise<ReactorFile[]> {
  const { name, saltenv = 'base' } = parseSaltUrl(address) ?? {};
  const found =
    name === undefined
      ? expandPath(address).map((path) => ({ path, label: path }))
      : [(await tree.find(saltenv, name)) ?? []].flat();
  if (found.length === 0) throw new BrineError('there is no such reactor file');
  return found.map((file) => ({ ...file, saltenv }));
}
