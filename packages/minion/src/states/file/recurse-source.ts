import { BrineError } from '@brine/common/errors/error.ts';
import { confinedName } from '@brine/common/trees/roots.ts';
import { parseSaltUrl } from '@brine/common/trees/salt-url.ts';
import type { Listing } from '@brine/common/trees/tree.ts';
import type { Context } from '../../define/context.ts';
import { parentsOf } from '../../host/files/folders.ts';
import type { PathTest } from '../../host/files/path-patterns.ts';

export interface Selection {
  readonly source: readonly string[];
  readonly include_pat: PathTest | undefined;
  readonly exclude_pat: PathTest | undefined;
  readonly maxdepth?: number | undefined;
  readonly include_empty: boolean;
  readonly keep_symlinks: boolean;
  readonly merge: boolean;
}

/** Where a file lies in the tree. */
export interface TreeFile {
  readonly saltenv: string;
  readonly name: string;
}

/** What a folder of the tree has to copy, by names relative to it. */
export interface SourceFolder extends Omit<Listing, 'files'> {
  readonly files: ReadonlyMap<string, TreeFile>;
  /** Whether any of it has changed in the tree since it was listed. */
  changed(): Promise<boolean>;
}

function isSelected(name: string, selection: Selection): boolean {
  const { include_pat, exclude_pat, maxdepth = Infinity } = selection;
  if (confinedName(name) !== name || name.split('/').length > maxdepth + 1) return false;
  return (include_pat?.(name) ?? true) && !exclude_pat?.(name);
}

function select(listing: Listing, prefix: string, selection: Selection): Listing {
  const { keep_symlinks } = selection;
  const linked = (name: string): boolean => keep_symlinks && listing.links.has(name);
  const within = (names: Iterable<string>): string[] =>
    [...names]
      .filter((name) => name.startsWith(prefix))
      .map((name) => name.slice(prefix.length))
      .filter((name) => isSelected(name, selection))
      .filter((name) => ![...parentsOf(name)].some((parent) => linked(prefix + parent)));
  const plain = (names: readonly string[]): string[] =>
    within(names).filter((name) => !linked(prefix + name));
  const links = keep_symlinks ? within(listing.links.keys()) : [];
  return {
    files: plain(listing.files),
    folders: selection.include_empty ? plain(listing.folders) : [],
    links: new Map(links.map((name) => [name, listing.links.get(prefix + name) ?? ''])),
  };
}

async function folderAt(
  context: Context,
  address: string,
  selection: Selection,
): Promise<SourceFolder | undefined> {
  const url = parseSaltUrl(address);
  if (!url) throw new BrineError(`Invalid source '${address}' (must be a salt:// URI)`);
  const { saltenv = context.saltenv } = url;
  const name = confinedName(url.name)?.replace(/\/$/, '');
  if (name === undefined) return undefined;
  const prefix = name === '.' ? '' : `${name}/`;
  const snapshot = await context.tree.snapshot(saltenv, prefix);
  if (name === '.' ? snapshot.files.length === 0 : !snapshot.folders.includes(name))
    return undefined;
  const { files, folders, links } = select(snapshot, prefix, selection);
  const matters = (one: string): boolean =>
    one.startsWith(prefix) && isSelected(one.slice(prefix.length), selection);
  return {
    files: new Map(files.map((file) => [file, { saltenv, name: prefix + file }])),
    folders,
    links,
    changed: () => snapshot.changed(matters),
  };
}

/** `upper`, and what `lower` adds to it. A file or link hides all that `lower` has at or below its name. */
function overlay(upper: SourceFolder, lower: SourceFolder): SourceFolder {
  const leaves = new Set([...upper.files.keys(), ...upper.links.keys()]);
  const folders = new Set([
    ...upper.folders,
    ...[...leaves, ...upper.folders].flatMap((name) => [...parentsOf(name)]),
  ]);
  const shows = (name: string): boolean =>
    ![name, ...parentsOf(name)].some((one) => leaves.has(one));
  const adds = ([name]: readonly [string, unknown]): boolean => shows(name) && !folders.has(name);
  return {
    files: new Map([...upper.files, ...[...lower.files].filter(adds)]),
    folders: [...upper.folders, ...lower.folders.filter(shows)],
    links: new Map([...upper.links, ...[...lower.links].filter(adds)]),
    changed: async () => (await upper.changed()) || lower.changed(),
  };
}

/** The first of the sources that is a folder of the tree, or with `merge` all of them. */
export async function findSourceFolder(
  context: Context,
  selection: Selection,
): Promise<SourceFolder> {
  let found: SourceFolder | undefined;
  for (const address of selection.source) {
    const folder = await folderAt(context, address, selection);
    if (folder) found = found ? overlay(found, folder) : folder;
    if (found && !selection.merge) break;
  }
  if (!found) throw new BrineError('Recurse failed: none of the specified sources were found');
  return found;
}
