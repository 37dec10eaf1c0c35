import { realpathSync, statSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import type { SharedConfig } from '../config/shared.ts';
import { BrineError, unlessMissing, unlessUnreachable } from '../errors/error.ts';
import { compilePattern } from '../regex/pattern.ts';
import { globMatcher } from '../text/glob.ts';
import { normalName } from './normal-name.ts';
import { listedRoots, type RootSource } from './root-source.ts';
import type { Listing, Snapshot, StateTree, TreeFile } from './tree.ts';
import { listingsDiffer, NOT_UTF8, walkRoots, type StampedListing } from './walk.ts';

/** A tree whose files are read where they lie on this host. */
export interface DiskTree extends StateTree {
  readonly source: RootSource;
  /** `find`, with the file's status. */
  locate(saltenv: string, name: string): { file: TreeFile; stats: Stats } | undefined;
  stampedList(saltenv: string, under: string): Promise<StampedListing>;
}

interface RootsOptions {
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

const within = (folder: string, path: string): boolean => `${path}/`.startsWith(join(folder, '/'));

class Roots implements DiskTree {
  constructor(
    readonly source: RootSource,
    private readonly options: RootsOptions,
  ) {}

  async environments(): Promise<readonly string[]> {
    return this.source.names();
  }

  #staysInside(path: string, saltenv: string): boolean {
    if (this.options.linksMayLeave) return true;
    const real = unlessMissing(() => realpathSync.native(path));
    if (real === undefined) return true;
    return [saltenv, ...this.source.names()].some((environment) =>
      this.source.folders(environment).some((folder) => {
        const root = unlessMissing(() => realpathSync.native(folder));
        return root !== undefined && within(root, real);
      }),
    );
  }

  locate(saltenv: string, wanted: string): { file: TreeFile; stats: Stats } | undefined {
    const name = confinedName(wanted);
    if (name === undefined || this.options.ignored?.(name)) return undefined;
    for (const folder of this.source.folders(saltenv)) {
      const path = normalName(`${folder}/${name}`);
      const stats = unlessUnreachable(() => statSync(path, { throwIfNoEntry: false }));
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
    return walkRoots(this.source.folders(saltenv), { under, ignored, mayFollow, stamped });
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

/** The state tree that a config describes. */
export function fileRoots(
  config: Pick<SharedConfig, 'file_roots' | 'file_ignore_glob' | 'file_ignore_regex'>,
): DiskTree {
  const globs = config.file_ignore_glob.map(globMatcher);
  const patterns = config.file_ignore_regex.map((pattern) => compilePattern(pattern));
  const hides = (name: string): boolean =>
    globs.some((matches) => matches(name)) || patterns.some((pattern) => pattern.search(name));
  // People write these for names in the tree and for full paths, as in `*/.git/*`.
  const ignored = (name: string): boolean => hides(name) || hides(`/${name}`);
  return new Roots(listedRoots(config.file_roots), { ignored });
}

/** The pillar tree that a config describes. */
export function pillarRoots(config: Pick<SharedConfig, 'pillar_roots'>): DiskTree {
  return new Roots(listedRoots(config.pillar_roots), { linksMayLeave: true });
}

/** One folder as an environment, for templates that lie outside both trees. */
export function folderTree(saltenv: string, folder: string): DiskTree {
  return new Roots(listedRoots(new Map([[saltenv, [folder]]])), { linksMayLeave: true });
}
