import { realpathSync, statSync, type Stats } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import { BrineError, hasCode, unlessMissing } from '../errors/error.ts';
import { expandPath } from '../files/expand-path.ts';
import { isGlob } from '../text/glob.ts';
import { normalName } from './normal-name.ts';
import type { Listing, Snapshot, StateTree, TreeFile } from './tree.ts';
import { listingsDiffer, NOT_UTF8, walkRoots, type StampedListing } from './walk.ts';

/** The entry of `file_roots` or `pillar_roots` that serves every environment not listed. */
const ANY_ENVIRONMENT = '__env__';

export interface RootsOptions {
  /** Whether a symbolic link may lead out of all the roots. Never so for what minions may fetch. */
  readonly linksMayLeave?: boolean;
  /** Names to treat as absent. */
  readonly ignored?: (name: string) => boolean;
}

/** A name in its normal form, or undefined when it would climb out of its root. */
export function confinedName(name: string): string | undefined {
  const normal = normalName(name.replace(/^\/+/, ''));
  return normal === '..' || normal.startsWith('../') || name.includes('\0') ? undefined : normal;
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (hasCode(error, 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG')) return undefined;
    throw error;
  }
}

const within = (folder: string, path: string): boolean => `${path}/`.startsWith(join(folder, '/'));

/** Environments of folders on this host. The first root that has a name supplies it. */
export class Roots implements StateTree {
  /** The folders of environments that name them in full, with no glob to expand afresh. */
  readonly #fixed = new Map<string, readonly string[]>();

  constructor(
    private readonly roots: ReadonlyMap<string, readonly string[]>,
    private readonly options: RootsOptions = {},
  ) {}

  environments(): Promise<readonly string[]> {
    return Promise.resolve([...this.roots.keys()].filter((name) => name !== ANY_ENVIRONMENT));
  }

  /** The folders of one environment; none when it is unknown. */
  folders(saltenv: string): readonly string[] {
    const fixed = this.#fixed.get(saltenv);
    if (fixed) return fixed;
    let patterns = saltenv === ANY_ENVIRONMENT ? [] : this.roots.get(saltenv);
    // The name goes into a path, and may come from a minion.
    if (!patterns && /^\w[\w.@+-]*(\/\w[\w.@+-]*)*$/.test(saltenv)) {
      patterns = this.roots
        .get(ANY_ENVIRONMENT)
        ?.map((p) => p.replaceAll(ANY_ENVIRONMENT, saltenv));
    }
    const folders = (patterns ?? []).flatMap((p) => (isGlob(p) ? expandPath(p) : [resolve(p)]));
    if (this.roots.get(saltenv)?.every((p) => isAbsolute(p) && !isGlob(p)))
      this.#fixed.set(saltenv, folders);
    return folders;
  }

  #staysInside(path: string, saltenv: string): boolean {
    if (this.options.linksMayLeave) return true;
    const real = unlessMissing(() => realpathSync.native(path));
    if (real === undefined) return true;
    return [saltenv, ...this.roots.keys()].some((environment) =>
      this.folders(environment).some((folder) => {
        const root = unlessMissing(() => realpathSync.native(folder));
        return root !== undefined && within(root, real);
      }),
    );
  }

  /** `find`, with the file's status. */
  locate(saltenv: string, wanted: string): { file: TreeFile; stats: Stats } | undefined {
    const name = confinedName(wanted);
    if (name === undefined || this.options.ignored?.(name)) return undefined;
    for (const folder of this.folders(saltenv)) {
      const path = normalName(`${folder}/${name}`);
      const stats = statOf(path);
      if (!stats?.isFile()) continue;
      if (!this.#staysInside(path, saltenv)) {
        throw new BrineError(
          `salt://${name} is reached by a link that leads out of file_roots; add its target's folder to file_roots`,
        );
      }
      return { file: { name, path, label: path, mode: stats.mode & 0o7777 }, stats };
    }
    if (name.includes(NOT_UTF8))
      throw new BrineError(`salt://${name} has a name that is not UTF-8; rename it`);
    return undefined;
  }

  async find(saltenv: string, name: string): Promise<TreeFile | undefined> {
    return this.locate(saltenv, name)?.file;
  }

  #walk(saltenv: string, under: string, stamped: boolean): Promise<StampedListing> {
    const mayFollow = (real: string): boolean => this.#staysInside(real, saltenv);
    const { ignored } = this.options;
    return walkRoots(this.folders(saltenv), { under, ignored, mayFollow, stamped });
  }

  list(saltenv: string, under = ''): Promise<Listing> {
    return this.#walk(saltenv, under, false);
  }

  stampedList(saltenv: string, under: string): Promise<StampedListing> {
    return this.#walk(saltenv, under, true);
  }

  async snapshot(saltenv: string, under: string): Promise<Snapshot> {
    const listing = await this.stampedList(saltenv, under);
    const changed: Snapshot['changed'] = async (matters) =>
      listingsDiffer(listing, await this.stampedList(saltenv, under), matters);
    return { ...listing, changed };
  }
}
