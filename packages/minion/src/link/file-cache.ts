import { createHash } from 'node:crypto';
import {
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { BrineError, unlessMissing } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { hashFile } from '@brine/common/files/hash-file.ts';
import { FILE_CHUNK_BYTES } from '@brine/common/protocol/limits.ts';
import type { FileFacts } from '@brine/common/protocol/files.ts';

const CHUNKS_IN_FLIGHT = 8;
/** Up to this size a copy is hashed at each use. A larger one is written durably, and trusted. */
const CHECKED_BYTES = 2 ** 20;
/** The master looks at each of them once in every job that needs a file. */
const MAX_LIKELY_NAMES = 50_000;
const DAY_MS = 86_400_000;
const UNUSED_DAYS = 7;

/** The master's copy changed while it was being fetched. */
export class ChangedInTransit extends BrineError {}

/** The master's files on a minion, each in a folder named by its SHA-256. All of it can be fetched again. */
export class FileCache {
  readonly #content: string;
  readonly #names: string;

  constructor(cachedir: string) {
    this.#content = join(cachedir, 'content');
    this.#names = join(cachedir, 'names');
    for (const folder of [this.#content, this.#names])
      mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  /** The path of a file with this content. `read` is asked for it only if it is not here. */
  async obtain(
    name: string,
    facts: FileFacts,
    read: (offset: number) => Promise<Uint8Array>,
  ): Promise<string> {
    const { sha256, size } = facts;
    // Templates expect `tplpath` to end with their name.
    const folder = join(this.#content, sha256);
    const path = join(folder, name);
    const held = statSync(path, { throwIfNoEntry: false });
    if (held?.size === size && (size > CHECKED_BYTES || (await hashFile(path)) === sha256)) {
      if (Date.now() - statSync(folder).mtimeMs > DAY_MS)
        utimesSync(folder, new Date(), new Date());
      return path;
    }
    mkdirSync(dirname(path), { recursive: true });
    utimesSync(folder, new Date(), new Date());
    const fill = (descriptor: number): Promise<void> => download(descriptor, facts, read);
    await writeAtomic(path, fill, { mode: 0o600, durable: size > CHECKED_BYTES });
    return path;
  }

  #namesFile(saltenv: string): string {
    return join(this.#names, createHash('sha256').update(saltenv).digest('hex'));
  }

  /** The names that earlier jobs asked for, which the next is likely to ask for again. */
  likelyNames(saltenv: string): string[] {
    const text = unlessMissing(() => readFileSync(this.#namesFile(saltenv), 'utf8'));
    return text?.split('\0').filter(Boolean) ?? [];
  }

  async remember(saltenv: string, names: Iterable<string>): Promise<void> {
    const kept = [...new Set([...names, ...this.likelyNames(saltenv)])].slice(0, MAX_LIKELY_NAMES);
    await writeAtomic(this.#namesFile(saltenv), kept.join('\0'), { mode: 0o600, durable: false });
  }

  /** Removes what has not been used for a week. */
  prune(): void {
    for (const name of readdirSync(this.#content)) {
      const path = join(this.#content, name);
      const usedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
      if (Date.now() - usedAt > UNUSED_DAYS * DAY_MS)
        rmSync(path, { recursive: true, force: true });
    }
  }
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
