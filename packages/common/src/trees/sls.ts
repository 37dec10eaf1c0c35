import { readText } from '../files/read-text.ts';
import { globMatcher, isGlob } from '../text/glob.ts';
import { compareText } from '../values/compare.ts';
import type { Source } from './source.ts';
import type { Tree, TreeFile } from './tree.ts';

export function readSource({ name, path, label }: TreeFile): Source {
  return { name, path, label, text: readText(path, label) };
}

/** The file of a dotted SLS name: `NAME.sls`, or else `NAME/init.sls`. */
export async function findSls(
  tree: Tree,
  saltenv: string,
  sls: string,
): Promise<TreeFile | undefined> {
  const stem = sls.replaceAll('.', '/');
  return (await tree.find(saltenv, `${stem}.sls`)) ?? tree.find(saltenv, `${stem}/init.sls`);
}

/** The dotted name of every SLS in an environment, sorted. `under` is that of `Tree.list`. */
export async function listSls(tree: Tree, saltenv: string, under = ''): Promise<string[]> {
  const { files } = await tree.list(saltenv, under);
  const names = files
    .filter((name) => name.endsWith('.sls'))
    .map((name) => name.replace(/(\/init)?\.sls$/, '').replaceAll('/', '.'));
  return [...new Set(names)].sort(compareText);
}

/** The SLS names that a glob stands for. A plain name, or a glob that finds none, is itself. */
export async function expandSls(tree: Tree, saltenv: string, pattern: string): Promise<string[]> {
  if (!isGlob(pattern)) return [pattern];
  const under = pattern.replace(/[*?[].*/s, '').replaceAll('.', '/');
  const found = (await listSls(tree, saltenv, under)).filter(globMatcher(pattern));
  return found.length > 0 ? found : [pattern];
}

/**
 * An include's full name. One leading dot is the folder of the including file, and each further dot
 * goes up one. Undefined when that climbs above the root.
 */
export function resolveInclude(name: string, from: TreeFile): string | undefined {
  const dots = /^\.*/.exec(name)?.[0].length ?? 0;
  if (dots === 0) return name;
  const parts = from.name.split('/');
  if (dots > parts.length) return undefined;
  return [...parts.slice(0, -dots), name.slice(dots)].filter(Boolean).join('.');
}
