import { isAbsolute, resolve } from 'node:path';
import { expandPath } from '../files/expand-path.ts';
import { isGlob } from '../text/glob.ts';

/** Says which folders of this host make up each environment. Its answers may change between calls. */
export interface RootSource {
  /** Its environments, in order. If it serves any name at all, `dynamic` is among them. */
  names(dynamic?: string): readonly string[];
  /** The first that has a file supplies it. An unknown environment has none. */
  folders(saltenv: string): readonly string[];
}

/** The entry of `file_roots` or `pillar_roots` that serves every environment not listed. */
const ANY_ENVIRONMENT = '__env__';

/** The folders that a setting such as `file_roots` lists. */
export function listedRoots(roots: ReadonlyMap<string, readonly string[]>): RootSource {
  /** The folders of environments that name them in full, with no glob to expand afresh. */
  const fixed = new Map<string, readonly string[]>();
  return {
    names: (dynamic) =>
      [...roots.keys()].flatMap((name) => {
        if (name !== ANY_ENVIRONMENT) return name;
        return dynamic === undefined || roots.has(dynamic) ? [] : dynamic;
      }),
    folders(saltenv) {
      const known = fixed.get(saltenv);
      if (known) return known;
      let patterns = saltenv === ANY_ENVIRONMENT ? [] : roots.get(saltenv);
      // The name goes into a path, and may come from a minion.
      if (!patterns && /^\w[\w.@+-]*(\/\w[\w.@+-]*)*$/.test(saltenv))
        patterns = roots.get(ANY_ENVIRONMENT)?.map((p) => p.replaceAll(ANY_ENVIRONMENT, saltenv));
      const folders = (patterns ?? []).flatMap((p) => (isGlob(p) ? expandPath(p) : [resolve(p)]));
      if (roots.get(saltenv)?.every((p) => isAbsolute(p) && !isGlob(p)))
        fixed.set(saltenv, folders);
      return folders;
    },
  };
}
