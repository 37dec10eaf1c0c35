import { createHash } from 'node:crypto';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { BrineError, unlessMissing } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { hashFile } from '@brine/common/files/hash-file.ts';
import { isDiskFull, MEMORY_FOLDER } from '@brine/common/process/full-disk.ts';
import type { FileFacts } from '@brine/common/protocol/files.ts';
import { FILE_CHUNK_BYTES } from '@brine/common/protocol/limits.ts';
import { CacheLease } from '../sources/cache-lease.ts';

const CHUNKS_IN_FLIGHT = 8;
const WEEK_MS = 7 * 86_400_000;
/** What an entry's folders take of the disk, beside its file. */
const ENTRY_OVERHEAD_BYTES = 16_384;
/** What one job may hold in memory of the files that a full disk has no room for. */
const MAX_OVERFLOW_BYTES = 64 * 2 ** 20;
const ENTRY = /^([\da-f]{32})-([\da-f]{64})-(\d+)$/;

/** The master's copy changed while it was being fetched. */
export class ChangedInTransit extends BrineError {}

/** A short text that stands for a name in an environment. */
export const keyOf = (saltenv: string, name: string): string =>
  createHash('sha256').update(`${saltenv}\0${name}`).digest('hex').slice(0, 32);

const hashes = (path: string, sha256: string): Promise<boolean> =>
  hashFile(path).then(
    (actual) => actual === sha256,
    () => false,
  );

/**
 * The master's files on a minion, as one job uses them. Each version of each name has a folder,
 * `KEY-SHA256-SIZE`, whose time is that of its last use. All of it can be fetched again.
 */
export class FileCache {
  readonly #content: string;
  readonly #lease: CacheLease;
  /** By key: the entry that this job used last. */
  readonly #used = new Map<string, string>();
  readonly #discarded = new Set<string>();
  #grew = false;
  #overflow: { readonly folder: string; bytes: number } | undefined;

  constructor(
    cachedir: string,
    private readonly maxBytes: number,
  ) {
    this.#content = join(cachedir, 'content');
    this.#lease = new CacheLease(join(cachedir, 'leases'));
  }

  /** The path of a file that has just been seen to have this hash. `read` is asked only if need be. */
  async obtain(
    saltenv: string,
    name: string,
    facts: FileFacts,
    read: (offset: number) => Promise<Uint8Array>,
  ): Promise<string> {
    const key = keyOf(saltenv, name);
    const entry = `${key}-${facts.sha256}-${facts.size}`;
    const folder = join(this.#content, entry);
    // Templates expect `tplpath` to end with their name.
    const path = join(folder, name);
    this.#lease.hold(entry);
    this.#used.set(key, entry);
    if (await hashes(path, facts.sha256)) {
      utimesSync(folder, new Date(), new Date());
      return path;
    }
    this.#grew = true;
    try {
      await fetchInto(path, facts, read);
    } catch (error) {
      if (!isDiskFull(error)) throw error;
      this.#overflow ??= { folder: mkdtempSync(join(MEMORY_FOLDER, 'brine-files-')), bytes: 0 };
      const inMemory = join(this.#overflow.folder, entry, name);
      if (await hashes(inMemory, facts.sha256)) return inMemory;
      if (this.#overflow.bytes + facts.size > MAX_OVERFLOW_BYTES) throw error;
      this.#overflow.bytes += facts.size;
      await fetchInto(inMemory, facts, read);
      return inMemory;
    }
    utimesSync(folder, new Date(), new Date());
    return path;
  }

  discard(saltenv: string, name: string): void {
    this.#discarded.add(keyOf(saltenv, name));
  }

  #entries(): string[] {
    return unlessMissing(() => readdirSync(this.#content)) ?? [];
  }

  #usedAt(entry: string): number {
    return statSync(join(this.#content, entry), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  }

  /** The path of the version that was used last, if it is whole. */
  async lastCopy(saltenv: string, name: string): Promise<string | undefined> {
    const key = keyOf(saltenv, name);
    const [entry = ''] = this.#entries()
      .filter((one) => one.startsWith(key))
      .sort((a, b) => this.#usedAt(b) - this.#usedAt(a));
    const [path, sha256] = [join(this.#content, entry, name), ENTRY.exec(entry)?.[2]];
    return sha256 && (await hashes(path, sha256)) ? path : undefined;
  }

  /** Older versions, what has not been used for a week, and the least recently used past the bound. */
  #surplus(): string[] {
    const own = new Set(this.#used.values());
    const newestFirst = this.#entries()
      .map((entry) => ({ entry, usedAt: own.has(entry) ? Infinity : this.#usedAt(entry) }))
      .sort((a, b) => Number(a.usedAt < b.usedAt) - Number(a.usedAt > b.usedAt));
    const settled = new Set(this.#discarded);
    let bytes = 0;
    const surplus = newestFirst.filter(({ entry, usedAt }) => {
      const [, key, , size] = ENTRY.exec(entry) ?? [];
      if (key === undefined || settled.has(key) || Date.now() - usedAt > WEEK_MS) return true;
      settled.add(key);
      if (own.has(entry)) return false;
      const needs = Number(size) + ENTRY_OVERHEAD_BYTES;
      if (bytes + needs > this.maxBytes) return true;
      bytes += needs;
      return false;
    });
    return surplus.map(({ entry }) => entry);
  }

  /** Ends the job's use. A job that added to the cache also prunes it, but for what others are using. */
  close(): void {
    this.#lease.release();
    if (this.#overflow) rmSync(this.#overflow.folder, { recursive: true, force: true });
    this.#overflow = undefined;
    if (!this.#grew && this.#discarded.size === 0) return;
    const surplus = this.#surplus();
    const held = this.#lease.heldByOthers();
    for (const entry of surplus) {
      if (!held.has(entry)) rmSync(join(this.#content, entry), { recursive: true, force: true });
    }
  }
}

async function fetchInto(
  path: string,
  facts: FileFacts,
  read: (offset: number) => Promise<Uint8Array>,
): Promise<void> {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const fill = (descriptor: number): Promise<void> => download(descriptor, facts, read);
  await writeAtomic(path, fill, { mode: 0o600, durable: false, followLinks: false });
}

async function download(
  descriptor: number,
  { sha256, size }: FileFacts,
  read: (offset: number) => Promise<Uint8Array>,
): Promise<void> {
  const hash = createHash('sha256');
  const inFlight: Promise<Uint8Array>[] = [];
  for (let offset = 0; offset < size || inFlight.length > 0;) {
    for (; offset < size && inFlight.length < CHUNKS_IN_FLIGHT; offset += FILE_CHUNK_BYTES) {
      const chunk = read(offset);
      // Its failure is met in its turn, unless an earlier one ends the download.
      chunk.catch(() => {});
      inFlight.push(chunk);
    }
    const chunk = (await inFlight.shift()) ?? new Uint8Array();
    hash.update(chunk);
    writeFileSync(descriptor, chunk);
  }
  if (hash.digest('hex') !== sha256) throw new ChangedInTransit('it changed while it was fetched');
}
