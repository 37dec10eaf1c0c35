import type { Dirent, Stats } from 'node:fs';
import { readdir, readlink, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode } from '../errors/error.ts';
import { compareText } from '../values/compare.ts';
import type { Listing } from './tree.ts';

/** What Node puts in a name for bytes that are not UTF-8. Such a name cannot be opened. */
export const NOT_UTF8 = '\ufffd';

/** Others share the threads that read the disk. */
const ENTRIES_AT_ONCE = 256;

export interface WalkOptions {
  /** Only names that start so are visited, and the folders above them. */
  readonly under: string;
  readonly ignored?: (name: string) => boolean;
  mayFollow(this: void, realPath: string): boolean;
  /** Whether to read each file's stamp. */
  readonly stamped: boolean;
}

export interface StampedListing extends Listing {
  /** By file: text that changes whenever the file does. */
  readonly stamps: ReadonlyMap<string, string>;
}

export const stampOf = ({ dev, ino, size, mtimeMs, ctimeMs }: Stats): string =>
  [dev, ino, size, mtimeMs, ctimeMs].join();

/** Entries come and go during a walk, as in `.git`. */
function unlessGone(error: unknown): undefined {
  if (hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG', 'EINVAL')) return undefined;
  throw error;
}

/** Lists several roots as one; the first that has a name supplies it. The disk is read off the main thread. */
export async function walkRoots(
  roots: readonly string[],
  { under, ignored, mayFollow, stamped }: WalkOptions,
): Promise<StampedListing> {
  const [stamps, links] = [new Map<string, string>(), new Map<string, string>()];
  const folders = new Set<string>();

  /** Notes an entry, and gives its real path if it is a folder to walk. */
  async function visit(entry: Dirent, path: string, name: string): Promise<string | undefined> {
    const linked = entry.isSymbolicLink();
    const target = linked ? await readlink(path).catch(unlessGone) : undefined;
    if (target !== undefined && !links.has(name) && !stamps.has(name)) links.set(name, target);
    const needsStats = linked || (stamped && entry.isFile()) || entry.name.includes(NOT_UTF8);
    const stats = needsStats ? await stat(path).catch(unlessGone) : undefined;
    const kind = needsStats ? stats : entry;
    // What cannot be served is listed as a file, so that asking for it says why it is refused.
    const isFile = kind ? kind.isFile() : entry.name.includes(NOT_UTF8);
    if (isFile && !stamps.has(name)) stamps.set(name, stats ? stampOf(stats) : '');
    if (!kind?.isDirectory()) return undefined;
    const real = linked ? await realpath(path).catch(unlessGone) : path;
    if (real === undefined || (linked && !mayFollow(real))) return undefined;
    folders.add(name);
    return real;
  }

  async function walk(folder: string, prefix: string, above: readonly string[]): Promise<void> {
    if (above.includes(folder)) return;
    const entries = await readdir(folder, { withFileTypes: true }).catch(unlessGone);
    const wanted = (entries ?? []).filter((entry) => {
      const name = prefix + entry.name;
      return (name.startsWith(under) || under.startsWith(`${name}/`)) && !ignored?.(name);
    });
    const inner: (string | undefined)[] = [];
    for (let at = 0; at < wanted.length; at += ENTRIES_AT_ONCE) {
      const some = wanted.slice(at, at + ENTRIES_AT_ONCE);
      inner.push(
        ...(await Promise.all(
          some.map((entry) => visit(entry, join(folder, entry.name), prefix + entry.name)),
        )),
      );
    }
    for (const [i, { name }] of wanted.entries()) {
      const real = inner[i];
      if (real !== undefined) await walk(real, `${prefix}${name}/`, [...above, folder]);
    }
  }

  for (const root of roots) {
    const real = await realpath(root).catch(unlessGone);
    if (real !== undefined) await walk(real, '', []);
  }
  const files = [...stamps.keys()].sort(compareText);
  const sortedLinks = new Map([...links].sort(([a], [b]) => compareText(a, b)));
  return { files, folders: [...folders].sort(compareText), links: sortedLinks, stamps };
}

/** Whether two listings differ in a name that `matters`. */
export function listingsDiffer(
  one: StampedListing,
  other: StampedListing,
  matters: (name: string) => boolean = () => true,
): boolean {
  const outline = ({ files, folders, links, stamps }: StampedListing): string =>
    JSON.stringify([
      files.filter(matters).map((name) => [name, stamps.get(name)]),
      folders.filter(matters),
      [...links].filter(([name]) => matters(name)),
    ]);
  return outline(one) !== outline(other);
}
