import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { addressesIn, withAnswers, withKnownAnswers } from '@brine/common/config/addresses.ts';
import { loadMinionConfig, type MinionConfig } from '@brine/common/config/minion.ts';
import type { RawConfig } from '@brine/common/config/read.ts';
import { isCopyOfJob } from '@brine/common/daemon/beside-salt.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { withLock } from '@brine/common/files/lock.ts';
import { str } from '@brine/common/values/repr.ts';
import { oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';

/** The jobs that Salt saves for its own housekeeping. */
const SALT_INTERNAL_JOB = /^__(mine_interval|update_grains|ping_master|master_|proxy_keepalive)/;

interface Files {
  /** The entries of the operator's config files, each with the file that sets it. */
  readonly written: Map<string, { readonly value: Value; readonly file: string }>;
  readonly saved: Map<string, Value>;
  readonly deleted: Set<string>;
}

function filesIn({ files }: RawConfig, savedFile: string): Files {
  const found: Files = { written: new Map(), saved: new Map(), deleted: new Set() };
  for (const { file, data } of files) {
    const schedule = data.get('schedule');
    for (const [key, value] of schedule instanceof Dict ? schedule : []) {
      if (file === savedFile) found.saved.set(str(key), value);
      else found.written.set(str(key), { value, file });
    }
    const deleted = oneOrMany(scalarText).safeParse(data.get('schedule_deleted')).data;
    for (const name of deleted ?? []) found.deleted.add(name);
  }
  return found;
}

/**
 * The schedule of a minion's config files. Each job comes whole from one file, and what the
 * `schedule` functions have saved wins.
 */
export class LocalSchedule {
  readonly #savedFile: string;
  readonly #answers: Dict | undefined;
  #files: Files;
  /** Null stands for a deletion. */
  readonly #unsaved = new Map<string, Value>();

  constructor(
    private readonly config: MinionConfig,
    raw?: RawConfig,
  ) {
    this.#savedFile = join(config.config_dir, 'minion.d', '_schedule.conf');
    this.#answers = raw && (raw.answers ?? new Dict());
    this.#files = this.#read(raw);
  }

  #read(raw = loadMinionConfig(this.config.config_dir).raw): Files {
    const files = filesIn(raw, this.#savedFile);
    // This throws for an address that the daemon has not looked up.
    if (this.#answers)
      for (const { value } of files.written.values()) withKnownAnswers(value, this.#answers);
    return files;
  }

  /** `jobs`, with the answer to each address that the operator's files give that job. */
  resolvedJobs(): Dict {
    const jobs = this.jobs();
    for (const [name, { value }] of this.#files.written) {
      const own = addressesIn(value).map(({ address }) => address);
      const job = jobs.get(name);
      if (job === undefined || own.length === 0) continue;
      const answerTo = (address: string): Value =>
        own.includes(address) ? withKnownAnswers(address, this.#answers) : address;
      jobs.set(name, withAnswers(job, answerTo));
    }
    return jobs;
  }

  /** With `sdb://` addresses as they are written, so that no answer is listed or saved. */
  jobs(): Dict {
    const { written, saved, deleted } = this.#files;
    const jobs = new Dict();
    for (const [name, { value }] of written) if (!deleted.has(name)) jobs.set(name, value);
    for (const [name, value] of saved) if (!SALT_INTERNAL_JOB.test(name)) jobs.set(name, value);
    for (const [name, value] of this.#unsaved) {
      if (value === null) jobs.delete(name);
      else jobs.set(name, value);
    }
    return jobs;
  }

  /** Whether a job was changed with `persist=False`, so that no file holds the change. */
  isUnsaved(name: string): boolean {
    return this.#unsaved.has(name);
  }

  /** The names of the jobs that have no unsaved change. */
  savedNames(): string[] {
    return Array.from(this.jobs().keys(), str).filter((name) => !this.#unsaved.has(name));
  }

  /** A warning for each job of the operator's files that the saved file overrides. */
  overruled(): string[] {
    const { written, saved, deleted } = this.#files;
    return [...written].flatMap(([name, { value, file }]) => {
      const copy = saved.get(name);
      const differs = copy === undefined ? deleted.has(name) : !isCopyOfJob(copy, value);
      const how = copy === undefined ? 'deletes' : 'replaces';
      return differs ? `${this.#savedFile} ${how} ${name} in the schedule of ${file}` : [];
    });
  }

  reload(): void {
    this.#files = this.#read();
  }

  async change(name: string, value: Value, persist: boolean): Promise<void> {
    if (persist) await this.#write(new Map([[name, value]]));
    else this.#unsaved.set(name, value);
  }

  save(): Promise<void> {
    return this.#write(new Map(this.#unsaved));
  }

  async #write(changes: ReadonlyMap<string, Value>): Promise<void> {
    const { dumpYaml } = await import('@brine/common/yaml/dump.ts');
    await withLock(join(this.config.cachedir, 'schedule.lock'), async () => {
      const files = this.#read();
      const { written, saved, deleted } = files;
      for (const [name, value] of changes) {
        if (value === null) saved.delete(name);
        else saved.set(name, value);
        deleted.add(name);
      }
      const hidden = [...deleted].filter((name) => written.has(name) && !saved.has(name));
      const schedule_deleted = hidden.length > 0 ? hidden : undefined;
      const data = dict({ schedule: new Dict(saved), schedule_deleted });
      mkdirSync(dirname(this.#savedFile), { recursive: true });
      // A job's arguments may be secrets, and their order may matter.
      const text = dumpYaml(data, { flowStyle: false, sortKeys: false });
      await writeAtomic(this.#savedFile, text, { mode: 0o600 });
      this.#files = files;
      for (const name of changes.keys()) this.#unsaved.delete(name);
    });
  }
}
