import type { Stats } from 'node:fs';
import { open } from 'node:fs/promises';
import { setImmediate as nextTurn, setTimeout as wait } from 'node:timers/promises';
import { BrineError, isExpected, messageOf } from '@brine/common/errors/error.ts';
import { hashFile } from '@brine/common/files/hash-file.ts';
import type { Roots } from '@brine/common/files/roots.ts';
import { FILE_CHUNK_BYTES } from '@brine/common/protocol/limits.ts';
import type { FileFacts } from '@brine/common/protocol/files.ts';
import type { MinionService } from '@brine/common/protocol/messages.ts';
import type { Answer } from '@brine/common/protocol/service.ts';
import { remembered } from '@brine/common/values/remember.ts';
import { TimeShare } from '../sessions/time-share.ts';

type Listed = Answer<MinionService, 'listFiles'>;

const MAX_REMEMBERED = 100_000;
/** Timestamps are coarse, so a file changed this recently may change again and look the same. */
const SETTLED_MS = 2000;
const LOOK_UPS_PER_TURN = 200;

/** Serves `file_roots` to minions. Every answer is read from the disk as it is now. */
export class FileServer {
  readonly #hashes = new Map<string, { stamp: string; sha256: Promise<string> }>();
  readonly #nextWalks = new Map<string, Promise<Listed>>();
  readonly #walking = new TimeShare();

  constructor(private readonly roots: Roots) {}

  async environments(): Promise<string[]> {
    return [...(await this.roots.environments())];
  }

  /** Those who ask together share one walk. It begins after the last has asked, so none is stale. */
  list(saltenv: string, under: string): Promise<Listed> {
    const key = `${under}\0${saltenv}`;
    return remembered(this.#nextWalks, key, async () => {
      await nextTurn();
      if (this.#walking.restMs > 0) await wait(this.#walking.restMs);
      this.#nextWalks.delete(key);
      const began = performance.now();
      const listing = this.roots.list(saltenv, under);
      this.#walking.charge(began);
      const { files, folders, links } = await listing;
      return { files: [...files], folders: [...folders], links: new Map(links) };
    });
  }

  #hash(path: string, { dev, ino, size, mtimeMs, ctimeMs }: Stats): Promise<string> {
    const stamp = [dev, ino, size, mtimeMs, ctimeMs].join();
    const known = this.#hashes.get(path);
    if (known?.stamp === stamp) return known.sha256;
    const sha256 = hashFile(path);
    if (Date.now() - ctimeMs > SETTLED_MS) {
      if (this.#hashes.size >= MAX_REMEMBERED) this.#hashes.clear();
      this.#hashes.set(path, { stamp, sha256 });
      sha256.catch(() => this.#hashes.delete(path));
    }
    return sha256;
  }

  async #facts(saltenv: string, name: string): Promise<FileFacts | null | string> {
    try {
      const found = this.roots.locate(saltenv, name);
      if (!found) return null;
      const { file, stats } = found;
      return { sha256: await this.#hash(file.path, stats), size: stats.size, mode: file.mode };
    } catch (error) {
      if (isExpected(error)) return messageOf(error);
      throw error;
    }
  }

  /** For each name: its facts, null if there is no such file, or why it cannot be had. */
  async find(saltenv: string, names: readonly string[]): Promise<(FileFacts | null | string)[]> {
    const found = [];
    for (const name of names) {
      if (found.push(await this.#facts(saltenv, name)) % LOOK_UPS_PER_TURN === 0) await nextTurn();
    }
    return found;
  }

  async read(saltenv: string, name: string, offset: number): Promise<Uint8Array> {
    const found = this.roots.locate(saltenv, name);
    if (!found) throw new BrineError(`salt://${name} is gone from the master`);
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
