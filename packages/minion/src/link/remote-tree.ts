import type { MinionConfig } from '@brine/common/config/minion.ts';
import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import { GONE, type Finding } from '@brine/common/protocol/files.ts';
import { confinedName } from '@brine/common/trees/roots.ts';
import type { Listing, Snapshot, StateTree, TreeFile } from '@brine/common/trees/tree.ts';
import { listingsDiffer, type StampedListing } from '@brine/common/trees/walk.ts';
import { remembered } from '@brine/common/values/remember.ts';
import type { MasterRequests } from '../define/context.ts';
import { ChangedInTransit, FileCache } from './file-cache.ts';
import { ReadAhead } from './read-ahead.ts';

const MAX_NAME_LENGTH = 4096;
/** Such as `_modules/`. Every state run looks in these first, whatever else it does. */
const EXTENSIONS = /^_\w+\//;

const idOf = (saltenv: string, name: string): string => `${saltenv}\0${name}`;

/** What a job has learnt of the tree since it last changed anything. */
class KnownFiles {
  readonly findings = new Map<string, Finding>();
  readonly files = new Map<string, Promise<TreeFile | undefined>>();
  readonly listings = new Map<string, Promise<Listing>>();
}

/**
 * The master's `file_roots`, as one job sees them. A look-up also asks about the names that are
 * likely to follow, so a run that changes nothing takes few round trips, however many files.
 */
export class RemoteTree implements StateTree {
  readonly #cache: FileCache;
  readonly #readAheads = new Map<string, ReadAhead>();
  #known = new KnownFiles();
  #lookUps = 0;
  #environments: Promise<string[]> | undefined;

  constructor(
    private readonly link: MasterRequests,
    private readonly config: Pick<MinionConfig, 'cachedir' | 'file_cache_max_mb'>,
    private readonly log?: Log,
  ) {
    this.#cache = new FileCache(config.cachedir, config.file_cache_max_mb * 2 ** 20);
  }

  environments(): Promise<readonly string[]> {
    return (this.#environments ??= this.link.ask('environments', null));
  }

  refresh(): void {
    this.#known = new KnownFiles();
    for (const readAhead of this.#readAheads.values()) readAhead.shrink();
  }

  list(saltenv: string, wanted = ''): Promise<Listing> {
    // One listing serves every kind of extension.
    const under = EXTENSIONS.test(wanted) ? '_' : wanted.slice(0, MAX_NAME_LENGTH);
    return remembered(this.#known.listings, idOf(saltenv, under), () =>
      this.link.ask('listFiles', { saltenv, under }),
    );
  }

  async #survey(
    saltenv: string,
    under: string,
  ): Promise<{ listing: StampedListing; findings: Finding[]; settled: boolean }> {
    const ask = { saltenv, under: under.slice(0, MAX_NAME_LENGTH) };
    const { findings, settled, ...listed } = await this.link.ask('snapshotFiles', ask);
    const stamps = new Map(listed.files.map((name, i) => [name, listed.stamps[i] ?? '']));
    return { listing: { ...listed, stamps }, findings, settled };
  }

  async snapshot(saltenv: string, under: string): Promise<Snapshot> {
    const { listing, findings, settled } = await this.#survey(saltenv, under);
    // What its templates import must be no older than they are.
    this.refresh();
    const known = this.#known;
    listing.files.forEach((name, i) =>
      known.findings.set(idOf(saltenv, name), findings[i] ?? false),
    );
    let checked = settled ? this.#lookUps : -1;
    const changed: Snapshot['changed'] = async (matters) => {
      // Without a look-up, each file was found by the hash that came with the listing.
      if (checked === this.#lookUps) return false;
      checked = this.#lookUps;
      return listingsDiffer(listing, (await this.#survey(saltenv, under)).listing, matters);
    };
    return { ...listing, changed };
  }

  async find(saltenv: string, wanted: string): Promise<TreeFile | undefined> {
    const name = confinedName(wanted);
    if (name === undefined || name.length > MAX_NAME_LENGTH) return undefined;
    return remembered(this.#known.files, idOf(saltenv, name), () => this.#fetch(saltenv, name));
  }

  #readAhead(saltenv: string, name: string): ReadAhead {
    const lane = idOf(saltenv, EXTENSIONS.test(name) ? '_' : '');
    return remembered(
      this.#readAheads,
      lane,
      () => new ReadAhead(this.config.cachedir, saltenv, name),
    );
  }

  async #lookUp(saltenv: string, name: string): Promise<Finding> {
    const { findings } = this.#known;
    const likely = this.#readAhead(saltenv, name).after(name);
    const names = [name, ...likely.filter((one) => !findings.has(idOf(saltenv, one)))];
    this.#lookUps += 1;
    const found = await this.link.ask('findFiles', { saltenv, names, needed: 1 });
    names.forEach((one, i) => findings.set(idOf(saltenv, one), found[i] ?? null));
    return found[0] ?? null;
  }

  async #fetch(saltenv: string, name: string): Promise<TreeFile | undefined> {
    this.#readAhead(saltenv, name).note(name);
    const label = `salt://${name}`;
    const read = (offset: number): Promise<Uint8Array> =>
      this.link.ask('readFile', { saltenv, name, offset }).catch((error: unknown) => {
        throw messageOf(error).endsWith(GONE) ? new ChangedInTransit(`it ${GONE}`) : error;
      });
    let found = this.#known.findings.get(idOf(saltenv, name));
    for (let tries = 1; ; tries += 1) {
      if (found === undefined || found === false) found = await this.#lookUp(saltenv, name);
      if (typeof found === 'string') throw new BrineError(found);
      if (!found) return undefined;
      try {
        let isFetched = false;
        const path = await this.#cache.obtain(saltenv, name, found, (offset) => {
          isFetched = true;
          return read(offset);
        });
        this.log?.trace?.(
          `${label} in '${saltenv}' ${isFetched ? 'was fetched' : 'is current in the cache'}`,
        );
        return { name, label, mode: found.mode, path };
      } catch (error) {
        if (!(error instanceof ChangedInTransit)) throw error;
        if (tries === 3) throw new BrineError(`${label}: ${error.message}`);
        found = undefined;
      }
    }
  }

  discard(saltenv: string, name: string): void {
    this.#cache.discard(saltenv, name);
  }

  cachedCopy(saltenv: string, name: string): Promise<string | undefined> {
    return this.#cache.lastCopy(saltenv, name);
  }

  /** Prunes the cache, and notes this job's names for the next. */
  async finish(): Promise<void> {
    this.#cache.close();
    for (const readAhead of this.#readAheads.values()) await readAhead.save();
  }
}
