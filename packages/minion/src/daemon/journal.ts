import { createHash, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { MinionConfig } from '@brine/common/config/minion.ts';
import { BrineError, hasCode, unlessMissing } from '@brine/common/errors/error.ts';
import { syncFolder, writeAtomic } from '@brine/common/files/atomic-write.ts';
import { readStored } from '@brine/common/files/stored-json.ts';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import { jobSpec, returnShape, type JobSpec, type Return } from '@brine/common/protocol/job.ts';
import { record } from '@brine/common/protocol/service.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';

const FORMAT = 1;
const PARTS = ['return', 'states', 'worker'] as const;
/** Beyond a job's deadline, for a wall clock that is set back meanwhile. */
const MARGIN_MS = 3_600_000;

/** A hypervisor changes the second when it clones a machine. */
const HOST_IDS = ['/etc/machine-id', '/sys/class/dmi/id/product_uuid'];

const storedReturn = record(returnShape);

/**
 * The jobs that a minion has taken, and their returns until the master has stored them.
 * `JID.job` marks a job as taken. It moves to `done/` at the end, and stays there until its time of
 * modification, which is when the job could last be sent again.
 */
export class Journal {
  readonly #folder: string;
  readonly #maxBytes: number;

  constructor(config: Pick<MinionConfig, 'data_dir' | 'journal_max_mb'>) {
    this.#folder = join(config.data_dir, 'journal');
    this.#maxBytes = config.journal_max_mb * 2 ** 20;
  }

  #path(jid: string, part: 'job' | (typeof PARTS)[number]): string {
    return join(this.#folder, `${jid}.${part}`);
  }

  /**
   * Makes the journal if need be, and gives its identity. A copy has another, whether it is a clone
   * or a restored backup, since it does not know what the original has taken meanwhile.
   */
  async open(): Promise<string> {
    fs.mkdirSync(join(this.#folder, 'done'), { recursive: true, mode: 0o700 });
    const file = join(this.#folder, 'journal.json');
    let id = readStored(file, FORMAT, z.object({ id: z.string() }))?.id;
    if (id === undefined) {
      id = randomUUID();
      await writeAtomic(file, `${JSON.stringify({ format: FORMAT, id })}\n`, { mode: 0o600 });
    }
    const { ino, birthtimeMs } = fs.statSync(file);
    const identity = [id, ino, birthtimeMs, ...HOST_IDS.map(readHostId)];
    return createHash('sha256').update(identity.join()).digest('base64url');
  }

  /** The jobs whose return the master has not yet stored. */
  unfinished(): string[] {
    return fs.readdirSync(this.#folder).flatMap((name) => /^(\d{20})\.job$/.exec(name)?.[1] ?? []);
  }

  hasTaken(jid: string): boolean {
    return fs.existsSync(this.#path(jid, 'job')) || fs.existsSync(join(this.#folder, 'done', jid));
  }

  /** Marks a job as taken. The mark outlasts a power cut only after `sync`. */
  take(jid: string, spec: Uint8Array, withinMs: number): void {
    const path = this.#path(jid, 'job');
    try {
      fs.writeFileSync(path, spec, { flag: 'wx', mode: 0o600 });
    } catch (error) {
      // The name alone is the mark, so a job can still be run to free a full disk.
      if (!hasCode(error, 'ENOSPC', 'EDQUOT') || !fs.existsSync(path)) throw error;
    }
    fs.utimesSync(path, new Date(), new Date(Date.now() + withinMs + MARGIN_MS));
  }

  sync(): void {
    syncFolder(this.#folder);
  }

  spec(jid: string): JobSpec | undefined {
    return readPart(this.#path(jid, 'job'), jobSpec);
  }

  /** A link holds its text without taking room on the disk. */
  noteWorker(jid: string, worker: string): void {
    fs.symlinkSync(worker, this.#path(jid, 'worker'));
  }

  worker(jid: string): string | undefined {
    return unlessMissing(() => fs.readlinkSync(this.#path(jid, 'worker')));
  }

  noteStates(jid: string, results: Value): void {
    fs.appendFileSync(this.#path(jid, 'states'), `${encode(results).toString('base64')}\n`, {
      mode: 0o600,
    });
  }

  /** The states that a job had finished. A line that was cut short is passed over. */
  states(jid: string): Dict {
    const text = unlessMissing(() => fs.readFileSync(this.#path(jid, 'states'), 'latin1')) ?? '';
    const lines = text.split('\n').slice(0, -1);
    const noted = lines.map((line) => unlessDamaged(() => decode(Buffer.from(line, 'base64'))));
    return new Dict(noted.flatMap((results) => (results instanceof Dict ? [...results] : [])));
  }

  /** Whether a return of this size fits beside those that wait. */
  hasRoomFor(bytes: number): boolean {
    const sizeOf = (jid: string): number =>
      fs.statSync(this.#path(jid, 'return'), { throwIfNoEntry: false })?.size ?? 0;
    return this.unfinished().reduce((total, jid) => total + sizeOf(jid), bytes) <= this.#maxBytes;
  }

  keepReturn(jid: string, returned: Return, durable: boolean): Promise<void> {
    return writeAtomic(this.#path(jid, 'return'), encode(returned), { mode: 0o600, durable });
  }

  hasReturn(jid: string): boolean {
    return fs.existsSync(this.#path(jid, 'return'));
  }

  keptReturn(jid: string): Return | undefined {
    return readPart(this.#path(jid, 'return'), storedReturn);
  }

  /** The master has stored the return. Only the mark stays, without the job's arguments. */
  finish(jid: string): void {
    const done = join(this.#folder, 'done', jid);
    const mtime = fs.statSync(this.#path(jid, 'job'), { throwIfNoEntry: false })?.mtime;
    for (const part of PARTS) fs.rmSync(this.#path(jid, part), { force: true });
    if (!mtime) return;
    fs.renameSync(this.#path(jid, 'job'), done);
    fs.truncateSync(done);
    fs.utimesSync(done, mtime, mtime);
  }

  /** Removes the marks that have served their time, and what a crash left half written. */
  forgetOld(): void {
    const removeIfOlder = (time: number, ...names: string[]): void => {
      const path = join(this.#folder, ...names);
      const stats = fs.statSync(path, { throwIfNoEntry: false });
      if (stats && stats.mtimeMs < time) fs.rmSync(path);
    };
    for (const jid of fs.readdirSync(join(this.#folder, 'done')))
      removeIfOlder(Date.now(), 'done', jid);
    for (const name of fs.readdirSync(this.#folder))
      if (name.startsWith('.brine-')) removeIfOlder(Date.now() - MARGIN_MS, name);
  }
}

function readHostId(path: string): string {
  try {
    return fs.readFileSync(path, 'latin1');
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'EACCES')) return '';
    throw error;
  }
}

/** What was written without waiting for the disk may be garbage after a power cut. */
function unlessDamaged<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof BrineError) return undefined;
    throw error;
  }
}

function readPart<T>(path: string, schema: z.ZodType<T>): T | undefined {
  const bytes = unlessMissing(() => fs.readFileSync(path));
  return bytes && unlessDamaged(() => conform(schema, decode(bytes)));
}
