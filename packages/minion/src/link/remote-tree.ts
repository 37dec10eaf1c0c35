import { BrineError } from '@brine/common/errors/error.ts';
import { confinedName } from '@brine/common/files/roots.ts';
import type { Listing, Tree, TreeFile } from '@brine/common/files/tree.ts';
import { MAX_NAMES_PER_LOOK_UP } from '@brine/common/protocol/limits.ts';
import type { FileFacts } from '@brine/common/protocol/files.ts';
import { remembered } from '@brine/common/values/remember.ts';
import { ChangedInTransit, FileCache } from './file-cache.ts';
import type { MasterLink } from './master-link.ts';

const MAX_NAME_LENGTH = 4096;

/** By name: the file's facts, null if there is none, or why it is refused. */
type Findings = Map<string, FileFacts | null | string | undefined>;

/**
 * The master's `file_roots`, as one job sees them. Its first look-up also asks about every name that
 * earlier jobs wanted, so a run that needs nothing new costs one round trip, however many files.
 */
export class RemoteTree implements Tree {
  readonly #foreseen = new Map<string, Promise<Findings>>();
  readonly #files = new Map<string, Promise<TreeFile | undefined>>();
  readonly #listings = new Map<string, Promise<Listing>>();
  readonly #newNames = new Map<string, Set<string>>();
  #environments: Promise<string[]> | undefined;
  #opened: FileCache | undefined;

  constructor(
    private readonly link: MasterLink,
    private readonly cachedir: string,
  ) {}

  get #cache(): FileCache {
    return (this.#opened ??= new FileCache(this.cachedir));
  }

  environments(): Promise<readonly string[]> {
    return (this.#environments ??= this.link.ask('environments', null));
  }

  list(saltenv: string, wanted = ''): Promise<Listing> {
    const under = wanted.startsWith('_') && !this.#listings.has(`\0${saltenv}`) ? '_' : '';
    return remembered(this.#listings, `${under}\0${saltenv}`, () =>
      this.link.ask('listFiles', { saltenv, under }),
    );
  }

  async find(saltenv: string, wanted: string): Promise<TreeFile | undefined> {
    const name = confinedName(wanted);
    if (name === undefined || name.length > MAX_NAME_LENGTH) return undefined;
    return remembered(this.#files, `${saltenv}\0${name}`, () => this.#fetch(saltenv, name));
  }

  async #lookUp(saltenv: string, names: string[]): Promise<Findings> {
    const asks: Promise<(FileFacts | null | string)[]>[] = [];
    for (let at = 0; at < names.length; at += MAX_NAMES_PER_LOOK_UP) {
      const some = names.slice(at, at + MAX_NAMES_PER_LOOK_UP);
      asks.push(this.link.ask('findFiles', { saltenv, names: some }));
    }
    const found = (await Promise.all(asks)).flat();
    return new Map(names.map((name, i) => [name, found[i]]));
  }

  async #fetch(saltenv: string, name: string): Promise<TreeFile | undefined> {
    const foresee = (): Promise<Findings> =>
      this.#lookUp(saltenv, this.#cache.likelyNames(saltenv));
    let found = (await remembered(this.#foreseen, saltenv, foresee)).get(name);
    if (found === undefined) remembered(this.#newNames, saltenv, () => new Set()).add(name);
    for (let tries = 1; ; tries += 1) {
      if (found === undefined) found = (await this.#lookUp(saltenv, [name])).get(name);
      if (typeof found === 'string') throw new BrineError(found);
      if (!found) return undefined;
      const label = `salt://${name}`;
      try {
        const read = (offset: number): Promise<Uint8Array> =>
          this.link.ask('readFile', { saltenv, name, offset });
        return { name, label, mode: found.mode, path: await this.#cache.obtain(name, found, read) };
      } catch (error) {
        if (!(error instanceof ChangedInTransit)) throw error;
        if (tries === 3) throw new BrineError(`${label}: ${error.message}`);
        found = undefined;
      }
    }
  }

  /** Notes this job's names for the next. */
  async finish(): Promise<void> {
    for (const [saltenv, names] of this.#newNames) await this.#cache.remember(saltenv, names);
    this.#opened?.prune();
  }
}
