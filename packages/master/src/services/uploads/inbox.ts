import { lstat, mkdir, open, readdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { BrineError, hasCode } from '@brine/common/errors/error.ts';
import { syncFolder } from '@brine/common/files/atomic-write.ts';
import type { Ask } from '@brine/common/protocol/service.ts';
import type { uploadService } from '@brine/common/protocol/uploads.ts';

type Piece = Ask<typeof uploadService, 'pushFile'>;

const MEGABYTE = 2 ** 20;
/** What each file and folder counts for beyond its size, so that empty ones are bounded too. */
const ENTRY_BYTES = 4096;
const DEFAULT_QUOTA_MB = 1000;
const MAX_UNFINISHED = 32;
const MAX_DEPTH = 64;

const isPlainName = (name: string): boolean => !/^\.{0,2}$|\p{Cc}/u.test(name);

/** The operator may delete files at any moment. */
function unlessGone(error: unknown): undefined {
  if (!hasCode(error, 'ENOENT')) throw error;
}

async function bytesUnder(folder: string): Promise<number> {
  let total = 0;
  for (const name of (await readdir(folder).catch(unlessGone)) ?? []) {
    const stats = await lstat(join(folder, name)).catch(unlessGone);
    total += ENTRY_BYTES;
    total += stats?.isDirectory() ? await bytesUnder(join(folder, name)) : (stats?.size ?? 0);
  }
  return total;
}

/** One minion's folder of pushed files. It must be given one piece at a time. */
export class Inbox {
  readonly #files: string;
  readonly #incoming: string;
  /** How many bytes of each unfinished upload have come, by token. The longest idle is first. */
  readonly #received = new Map<string, number>();
  /** At least what the folders hold. They are measured again only when this passes the quota. */
  #used = Infinity;
  #isTidy = false;

  constructor(
    private readonly config: MasterConfig,
    id: string,
  ) {
    this.#files = join(config.cachedir, 'minions', id, 'files');
    this.#incoming = join(config.cachedir, 'minions', id, 'incoming');
  }

  /** Gives the offset of the piece that must come next, or null once the file is in its place. */
  async take(piece: Piece): Promise<number | null> {
    const expected = this.#received.get(piece.token) ?? 0;
    if (piece.offset !== expected) return expected;
    try {
      await this.#admit(piece);
      return await this.#write(piece);
    } catch (error) {
      await this.#discard(piece.token);
      if (hasCode(error, 'EEXIST', 'ENOTDIR', 'EISDIR'))
        throw new BrineError('an earlier push left a file where it needs a folder, or the reverse');
      if (hasCode(error, 'ENAMETOOLONG')) throw new BrineError('its name is too long');
      throw error;
    }
  }

  async #admit({ path, size, offset, data }: Piece): Promise<void> {
    const { file_recv_max_size: maxSize } = this.config;
    const quota = this.config.file_recv_quota ?? Math.max(DEFAULT_QUOTA_MB, 10 * maxSize);
    const names = path.split('/');
    if (names.length > MAX_DEPTH || !names.every(isPlainName)) {
      throw new BrineError(
        `its path must have at most ${MAX_DEPTH} names, and no '..' or control characters`,
      );
    }
    if (Math.max(size, offset + data.length) > maxSize * MEGABYTE)
      throw new BrineError(`it is over the master's file_recv_max_size of ${maxSize} MB`);
    if (offset === 0) await this.#makeRoom();
    const cost = data.length + (offset === 0 ? names.length * ENTRY_BYTES : 0);
    const room = quota * MEGABYTE - cost - Math.max(0, size - offset - data.length);
    if (this.#used > room)
      this.#used = (await bytesUnder(this.#files)) + (await bytesUnder(this.#incoming));
    if (this.#used > room) {
      throw new BrineError(
        `this minion's files on the master would be over its file_recv_quota of ${quota} MB`,
      );
    }
    this.#used += cost;
  }

  /** Drops the uploads that an earlier master left, and the idlest one if there are too many. */
  async #makeRoom(): Promise<void> {
    if (!this.#isTidy) await rm(this.#incoming, { recursive: true, force: true });
    this.#isTidy = true;
    const [idlest] = this.#received.keys();
    if (idlest && this.#received.size >= MAX_UNFINISHED) await this.#discard(idlest);
    await mkdir(this.#incoming, { recursive: true, mode: 0o700 });
  }

  async #write({ token, path, offset, data, last }: Piece): Promise<number | null> {
    const partial = join(this.#incoming, token);
    const file = await open(partial, offset === 0 ? 'w' : 'r+', 0o600);
    try {
      const { bytesWritten } = await file.write(data, 0, data.length, offset);
      if (bytesWritten < data.length) throw new BrineError("the master's disk is full");
      // The minion may delete its own copy as soon as it has the answer.
      if (last) await file.sync();
    } finally {
      await file.close();
    }
    this.#received.delete(token);
    if (!last) {
      this.#received.set(token, offset + data.length);
      return offset + data.length;
    }
    const destination = join(this.#files, path);
    await mkdir(dirname(destination), { recursive: true, mode: 0o700 });
    await rename(partial, destination);
    syncFolder(dirname(destination));
    return null;
  }

  async #discard(token: string): Promise<void> {
    this.#received.delete(token);
    await rm(join(this.#incoming, token), { force: true });
  }
}
