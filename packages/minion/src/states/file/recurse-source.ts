import { BrineError } from '@brine/common/errors/error.ts';
import { confinedName } from '@brine/common/files/roots.ts';
import { parseSaltUrl } from '@brine/common/files/salt-url.ts';
import type { Listing } from '@brine/common/files/tree.ts';
import type { Context } from '../../api/context.ts';
import { parentsOf } from '../../host/files/folders.ts';
import type { PathTest } from './clean.ts';

export interface Selection {
  readonly source: readonly string[];
  readonly include_pat: PathTest | undefined;
  readonly exclude_pat: PathTest | undefined;
  readonly maxdepth?: number | undefined;
  readonly include_empty: boolean;
  readonly keep_symlinks: boolean;
}

/** What a folder of the tree has to copy. Names are relative to `prefix`. */
export interface SourceFolder extends Listing {
  readonly saltenv: string;
  readonly prefix: string;
}

function select(listing: Listing, prefix: string, selection: Selection): Listing {
  const { include_pat, exclude_pat, maxdepth = Infinity, keep_symlinks } = selection;
  const linked = (name: string): boolean => keep_symlinks && listing.links.has(name);
  const within = (names: Iterable<string>): string[] =>
    [...names]
      .filter((name) => name.startsWith(prefix))
      .map((name) => name.slice(prefix.length))
      .filter((name) => confinedName(name) === name && name.split('/').length <= maxdepth + 1)
      .filter((name) => (include_pat?.(name) ?? true) && !exclude_pat?.(name))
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

/** The first of the sources that is a folder of the tree. */
export async function findSourceFolder(
  context: Context,
  selection: Selection,
): Promise<SourceFolder> {
  for (const address of selection.source) {
    const url = parseSaltUrl(address);
    if (!url) throw new BrineError(`Invalid source '${address}' (must be a salt:// URI)`);
    const { saltenv = context.saltenv } = url;
    const name = confinedName(url.name)?.replace(/\/$/, '');
    const listing = await context.tree.list(saltenv);
    const whole = name === '.' && listing.files.length > 0;
    if (!whole && !listing.folders.some((folder) => folder === name)) continue;
    const prefix = whole ? '' : `${name}/`;
    return { ...select(listing, prefix, selection), saltenv, prefix };
  }
  throw new BrineError('Recurse failed: none of the specified sources were found');
}
