import { mkdir, readdir, readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import type { MinionConfig } from '@brine/common/config/minion.ts';
import { BrineError, hasCode } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { withLock } from '@brine/common/files/lock.ts';
import type { Log } from '@brine/common/log/log.ts';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import { bytes, record } from '@brine/common/protocol/service.ts';
import { destination, keyOf, type Destination } from '@brine/common/returners/destination.ts';
import type { Backlog, Entry } from '@brine/common/returners/forwarder.ts';

/** Added to each file's size, so that the limit in bytes also bounds the number of files. */
const FILE_WEIGHT = 4096;
/** A destination's key, and the jid. */
const FILE_NAME = /^([\w-]+\.[\da-f]{16})\.\d{20}$/;

const stored = record({ format: z.literal(1), destination, item: bytes });

function unlessGone(error: unknown): undefined {
  if (hasCode(error, 'ENOENT')) return undefined;
  throw error;
}

/** The returns that a minion's returners have yet to take, one in each file. */
export class ReturnerBacklogs {
  /** By file, so that a long backlog is not measured again for each return. */
  #weights = new Map<string, number>();

  constructor(
    private readonly folder: string,
    private readonly config: MinionConfig,
    private readonly log: Log,
  ) {}

  async #files(prefix = ''): Promise<string[]> {
    const names = (await readdir(this.folder).catch(unlessGone)) ?? [];
    return names.filter((name) => name.startsWith(prefix) && FILE_NAME.test(name)).sort();
  }

  async #weigh(returner: string): Promise<number> {
    const weights = new Map<string, number>();
    let total = 0;
    for (const file of await this.#files()) {
      const size =
        this.#weights.get(file) ??
        (await stat(join(this.folder, file)).catch(unlessGone))?.size ??
        0;
      weights.set(file, size);
      if (file.startsWith(`${returner}.`)) total += size + FILE_WEIGHT;
    }
    this.#weights = weights;
    return total;
  }

  /** Undefined if it has been delivered meanwhile, or is damaged. */
  async #read(file: string): Promise<z.output<typeof stored> | undefined> {
    const path = join(this.folder, file);
    const content = await readFile(path).catch(unlessGone);
    try {
      return content && conform(stored, decode(content));
    } catch {
      this.log.error(`${path} is damaged, so its return is lost to its returner`);
      await rm(path, { force: true });
      return undefined;
    }
  }

  /** Adding the same job again replaces its return. Throws if the backlog is full. */
  async add(to: Destination, jid: string, item: Uint8Array): Promise<void> {
    const { returner_backlog_mb: most } = this.config;
    if ((await this.#weigh(to.name)) >= most * 2 ** 20)
      throw new BrineError(`its backlog has reached ${most} MB (returner_backlog_mb)`);
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    const content = encode({ format: 1, destination: to, item });
    await writeAtomic(join(this.folder, `${keyOf(to)}.${jid}`), content, { mode: 0o600 });
  }

  /** Those that returns wait for. */
  async destinations(): Promise<Destination[]> {
    const found = new Map<string, Destination>();
    for (const file of await this.#files()) {
      const [, key = ''] = FILE_NAME.exec(file) ?? [];
      const entry = found.has(key) ? undefined : await this.#read(file);
      if (entry) found.set(key, entry.destination);
    }
    return [...found.values()];
  }

  of(to: Destination): Backlog {
    const prefix = `${keyOf(to)}.`;
    /** The files still to read in this pass, the oldest last. */
    let listed: string[] = [];
    const entryOf = async (id: string | undefined): Promise<Entry | undefined> => {
      const found = id !== undefined && (await this.#read(id));
      return found ? { id, item: found.item } : undefined;
    };
    return {
      // One at a time, so that a failure never has an earlier return delivered twice.
      oldest: async (after) => {
        for (;;) {
          if (listed.length === 0)
            listed = (await this.#files(prefix)).filter((id) => id > after).reverse();
          if (listed.length === 0) return [];
          const entry = await entryOf(listed.pop());
          if (entry) return [entry];
        }
      },
      newest: async () => entryOf((await this.#files(prefix)).at(-1)),
      remove: async (entries) => {
        for (const { id } of entries) await rm(join(this.folder, id), { force: true });
      },
      // The daemon and `brine-call` share the folder.
      exclusively: (work) =>
        withLock(join(this.folder, `${prefix}lock`), () => work().finally(() => (listed = []))),
    };
  }
}
