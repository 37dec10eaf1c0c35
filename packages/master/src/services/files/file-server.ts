import { statSync, type Stats } from 'node:fs';
import { open } from 'node:fs/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Limiter } from '@brine/common/async/limiter.ts';
import { BrineError, hasCode, isExpected, messageOf } from '@brine/common/errors/error.ts';
import { hashFile } from '@brine/common/files/hash-file.ts';
import { GONE, type fileService, type Finding } from '@brine/common/protocol/files.ts';
import { FILE_CHUNK_BYTES } from '@brine/common/protocol/limits.ts';
import type { Answer } from '@brine/common/protocol/service.ts';
import type { DiskTree } from '@brine/common/trees/roots.ts';
import type { Listing } from '@brine/common/trees/tree.ts';
import { listingsDiffer, stampOf } from '@brine/common/trees/walk.ts';
import { remembered } from '@brine/common/values/remember.ts';

type Listed = Answer<typeof fileService, 'listFiles'>;
type Snapshotted = Answer<typeof fileService, 'snapshotFiles'>;

const MAX_REMEMBERED = 100_000;
/** Timestamps are coarse, so a file changed this recently may change again and look the same. */
const SETTLED_MS = 2000;
const TURN_MS = 5;
/** A larger file is hashed only for a minion that needs it. */
const CHEAP_BYTES = 2 ** 20;
/** More would not fit in a message beside the names. */
const MAX_SNAPSHOT_FINDINGS = 50_000;

const listed = ({ files, folders, links }: Listing): Listed => ({
  files: [...files],
  folders: [...folders],
  links: new Map(links),
});

type Walk<T> = (saltenv: string, under: string) => Promise<T>;

/** Those who ask together share one walk. It begins after the last has asked, so none is stale. */
function shared<T>(walk: Walk<T>): Walk<T> {
  const limiter = new Limiter();
  const waiting = new Map<string, Promise<T>>();
  return (saltenv, under) => {
    const key = JSON.stringify([saltenv, under]);
    return remembered(waiting, key, () =>
      limiter.runInOrder(key, async () => {
        await nextTurn();
        waiting.delete(key);
        return walk(saltenv, under);
      }),
    );
  };
}

/** Serves `file_roots` to minions. Every answer is read from the disk as it is now. */
export class FileServer {
  readonly #hashes = new Map<string, { stamp: string; sha256: Promise<string>; ready: boolean }>();
  readonly list = shared(async (saltenv, under) => listed(await this.roots.list(saltenv, under)));
  readonly snapshot = shared((saltenv, under) => this.#snapshot(saltenv, under));

  constructor(private readonly roots: DiskTree) {}

  async #snapshot(saltenv: string, under: string): Promise<Snapshotted> {
    const before = await this.roots.stampedList(saltenv, under);
    const findings = await this.find(saltenv, before.files.slice(0, MAX_SNAPSHOT_FINDINGS), 0);
    const settled = !listingsDiffer(before, await this.roots.stampedList(saltenv, under));
    const stamps = before.files.map((name) => before.stamps.get(name) ?? '');
    return { ...listed(before), stamps, findings, settled };
  }

  #hash(path: string, stats: Stats, needed: boolean): Promise<string> | false {
    const stamp = stampOf(stats);
    const known = this.#hashes.get(path);
    if (known?.stamp === stamp) return (needed || known.ready) && known.sha256;
    if (!needed && stats.size > CHEAP_BYTES) return false;
    const sha256 = hashFile(path);
    if (Date.now() - stats.ctimeMs > SETTLED_MS) {
      if (this.#hashes.size >= MAX_REMEMBERED) this.#hashes.clear();
      const entry = { stamp, sha256, ready: false };
      this.#hashes.set(path, entry);
      sha256
        .then(() => {
          // The path may have led to another file by the time that it was opened.
          entry.ready = stampOf(statSync(path)) === stamp;
          if (!entry.ready) this.#hashes.delete(path);
        })
        .catch(() => this.#hashes.delete(path));
    }
    return sha256;
  }

  async #finding(saltenv: string, name: string, needed: boolean): Promise<Finding> {
    try {
      const found = this.roots.locate(saltenv, name);
      if (!found) return null;
      const { file, stats } = found;
      const sha256 = await this.#hash(file.path, stats, needed);
      return sha256 === false ? false : { sha256, size: stats.size, mode: file.mode };
    } catch (error) {
      if (hasCode(error, 'EACCES')) return `the master's user may not read it: ${messageOf(error)}`;
      if (isExpected(error)) return messageOf(error);
      throw error;
    }
  }

  async find(saltenv: string, names: readonly string[], needed = Infinity): Promise<Finding[]> {
    const found: Finding[] = [];
    let turnBegan = performance.now();
    for (const name of names) {
      found.push(await this.#finding(saltenv, name, found.length < needed));
      if (performance.now() - turnBegan < TURN_MS) continue;
      await nextTurn();
      turnBegan = performance.now();
    }
    return found;
  }

  async read(saltenv: string, name: string, offset: number): Promise<Uint8Array> {
    const found = this.roots.locate(saltenv, name);
    if (!found) throw new BrineError(`salt://${name} ${GONE}`);
    const length = Math.max(0, Math.min(FILE_CHUNK_BYTES, found.stats.size - offset));
    const file = await open(found.file.path);
    try {
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, offset);
      return buffer.subarray(0, bytesRead);
    } finally {
      await file.close();
    }
  }
}
