import { createHash, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { basename, join } from 'node:path';
import * as z from 'zod';
import type { MinionConfig } from '@brine/common/config/minion.ts';
import { unlessCode, unlessInvalid, unlessMissing } from '@brine/common/errors/error.ts';
import { syncFolder, writeAtomic } from '@brine/common/files/atomic-write.ts';
import { readStored, writeStored } from '@brine/common/files/stored-json.ts';
import { isDiskFull, unlessDiskFull } from '@brine/common/process/full-disk.ts';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import { jobSpec, returnShape, type JobSpec, type Return } from '@brine/common/protocol/job.ts';
import { record } from '@brine/common/protocol/service.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { isOwn, ownRun, TICKET, type OwnRun } from './own-run.ts';

const FORMAT = 1;
const PARTS = ['return', 'states', 'worker', 'queued'] as const;
/** Beyond a job's deadline, for a wall clock that is set back meanwhile. */
const MARGIN_MS = 3_600_000;

/** Empty files kept in reserve, to mark jobs with when the disk has no inode left. */
const SPARE_MARKS = 32;

/** A hypervisor changes the second when it clones a machine. */
const HOST_IDS = ['/etc/machine-id', '/sys/class/dmi/id/product_uuid'];

const BOOT_ID = '/proc/sys/kernel/random/boot_id';

const digest = (parts: unknown[]): string =>
  createHash('sha256').update(parts.join()).digest('base64url');

const storedReturn = record(returnShape);

/**
 * The jobs that a minion has taken, and their returns until the master has stored them.
 * `TICKET.job` marks a job as taken. For a job from the master it moves to `done/` at the end, and
 * stays there until its time of modification, which is when the job could last be sent again.
 */
export class Journal {
  readonly #folder: string;
  readonly maxBytes: number;
  /** Stands for this journal during this boot of its host. */
  #epoch = '';
  #lacksSpares = true;

  constructor(config: Pick<MinionConfig, 'data_dir' | 'journal_max_mb'>) {
    this.#folder = join(config.data_dir, 'journal');
    this.maxBytes = config.journal_max_mb * 2 ** 20;
  }

  #path(ticket: string, part: 'job' | (typeof PARTS)[number]): string {
    return join(this.#folder, `${ticket}.${part}`);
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
      await writeStored(file, FORMAT, { id });
    }
    this.#keepSpares();
    const { ino, birthtimeMs } = fs.statSync(file);
    const identity = [id, ino, birthtimeMs, ...HOST_IDS.map(readHostId)];
    this.#epoch = digest([...identity, readHostId(BOOT_ID)]);
    return digest(identity);
  }

  /** The jobs whose return the master has not yet stored, the oldest of each kind first. */
  unfinished(): string[] {
    const marks = fs.readdirSync(this.#folder).filter((name) => name.endsWith('.job'));
    return marks
      .map((name) => basename(name, '.job'))
      .filter((name) => TICKET.test(name))
      .sort();
  }

  hasTaken(ticket: string): boolean {
    return (
      fs.existsSync(this.#path(ticket, 'job')) || fs.existsSync(join(this.#folder, 'done', ticket))
    );
  }

  /**
   * Marks a job as taken. The mark outlasts a power cut only after `sync`. On a disk with no room for
   * it, a job that is `harmless` to repeat goes without, and any other gets a spare one.
   */
  take(ticket: string, spec: Uint8Array, withinMs: number, harmless: boolean): void {
    const path = this.#path(ticket, 'job');
    try {
      fs.writeFileSync(path, spec, { flag: 'wx', mode: 0o600 });
    } catch (error) {
      // The name alone is the mark, so a job can still be run to free a full disk.
      if (!isDiskFull(error)) throw error;
      if (!fs.existsSync(path)) {
        if (harmless) return;
        const spare = this.#spares().find((one) => fs.existsSync(one));
        if (spare === undefined) throw error;
        fs.renameSync(spare, path);
        this.#lacksSpares = true;
      }
    }
    fs.utimesSync(path, new Date(), new Date(Date.now() + withinMs + MARGIN_MS));
  }

  #spares(): string[] {
    return Array.from({ length: SPARE_MARKS }, (_, i) => join(this.#folder, 'spare', String(i)));
  }

  /** Refills the reserve of empty files, as far as the disk allows. */
  #keepSpares(): void {
    if (!this.#lacksSpares) return;
    unlessDiskFull(() => {
      fs.mkdirSync(join(this.#folder, 'spare'), { recursive: true, mode: 0o700 });
      for (const spare of this.#spares()) fs.writeFileSync(spare, '', { mode: 0o600 });
      this.#lacksSpares = false;
    });
  }

  /** Notes that a job waits for a worker, so that the next daemon may still begin it. */
  noteQueued(ticket: string): void {
    unlessDiskFull(() => fs.symlinkSync(this.#epoch, this.#path(ticket, 'queued')));
  }

  /** Whether a job certainly has not begun. A copy cannot tell, nor can a host that lost power. */
  isQueued(ticket: string): boolean {
    return unlessMissing(() => fs.readlinkSync(this.#path(ticket, 'queued'))) === this.#epoch;
  }

  noteBegun(ticket: string): void {
    fs.rmSync(this.#path(ticket, 'queued'), { force: true });
  }

  sync(): void {
    syncFolder(this.#folder);
  }

  spec(ticket: string): JobSpec | undefined {
    return readPart(this.#path(ticket, 'job'), jobSpec);
  }

  ownRun(ticket: string): OwnRun | undefined {
    return readPart(this.#path(ticket, 'job'), ownRun);
  }

  /** A link holds its text without taking room on the disk. */
  noteWorker(ticket: string, worker: string): void {
    unlessDiskFull(() => fs.symlinkSync(worker, this.#path(ticket, 'worker')));
  }

  worker(ticket: string): string | undefined {
    return unlessMissing(() => fs.readlinkSync(this.#path(ticket, 'worker')));
  }

  noteStates(ticket: string, results: Value): void {
    fs.appendFileSync(this.#path(ticket, 'states'), `${encode(results).toString('base64')}\n`, {
      mode: 0o600,
    });
  }

  /** The states that a job had finished. A line that was cut short is passed over. */
  states(ticket: string): Dict {
    const text = unlessMissing(() => fs.readFileSync(this.#path(ticket, 'states'), 'latin1')) ?? '';
    const lines = text.split('\n').slice(0, -1);
    const noted = lines.map((line) => unlessInvalid(() => decode(Buffer.from(line, 'base64'))));
    return new Dict(noted.flatMap((results) => (results instanceof Dict ? [...results] : [])));
  }

  /** Whether a return of this size fits beside those that wait. */
  hasRoomFor(bytes: number): boolean {
    const waiting = this.unfinished().map((ticket) => this.sizeOf(ticket, 'return'));
    return waiting.reduce((total, size) => total + size, bytes) <= this.maxBytes;
  }

  sizeOf(ticket: string, part: 'job' | 'return'): number {
    return fs.statSync(this.#path(ticket, part), { throwIfNoEntry: false })?.size ?? 0;
  }

  keepReturn(ticket: string, returned: Return, durable: boolean): Promise<void> {
    return writeAtomic(this.#path(ticket, 'return'), encode(returned), { mode: 0o600, durable });
  }

  hasReturn(ticket: string): boolean {
    return fs.existsSync(this.#path(ticket, 'return'));
  }

  keptReturn(ticket: string): Return | undefined {
    return readPart(this.#path(ticket, 'return'), storedReturn);
  }

  /** The master has stored the return. Only the mark stays, without the job's arguments. */
  finish(ticket: string): void {
    if (isOwn(ticket)) {
      // The mark goes first: alone, it would be reported as interrupted.
      for (const part of ['job', ...PARTS] as const)
        fs.rmSync(this.#path(ticket, part), { force: true });
      return;
    }
    const done = join(this.#folder, 'done', ticket);
    const mtime = fs.statSync(this.#path(ticket, 'job'), { throwIfNoEntry: false })?.mtime;
    for (const part of PARTS) fs.rmSync(this.#path(ticket, part), { force: true });
    if (!mtime) return;
    fs.renameSync(this.#path(ticket, 'job'), done);
    fs.truncateSync(done);
    fs.utimesSync(done, mtime, mtime);
    this.#keepSpares();
  }

  /** Removes expired marks, and files that a crash left half written. */
  forgetOld(): void {
    const removeIfOlder = (time: number, ...names: string[]): void => {
      const path = join(this.#folder, ...names);
      const stats = fs.statSync(path, { throwIfNoEntry: false });
      if (stats && stats.mtimeMs < time) fs.rmSync(path);
    };
    for (const ticket of fs.readdirSync(join(this.#folder, 'done')))
      removeIfOlder(Date.now(), 'done', ticket);
    const open = new Set(this.unfinished());
    for (const name of fs.readdirSync(this.#folder)) {
      const [ticket = ''] = name.split('.');
      if (name.startsWith('.brine-')) removeIfOlder(Date.now() - MARGIN_MS, name);
      else if (TICKET.test(ticket) && isOwn(ticket) && !open.has(ticket)) this.finish(ticket);
    }
  }
}

function readHostId(path: string): string {
  return unlessCode(['ENOENT', 'EACCES'], () => fs.readFileSync(path, 'latin1')) ?? '';
}

/** Undefined for garbage too, which a power cut may leave of what was written without a sync. */
function readPart<T>(path: string, schema: z.ZodType<T>): T | undefined {
  const bytes = unlessMissing(() => fs.readFileSync(path));
  return bytes && unlessInvalid(() => conform(schema, decode(bytes)));
}
