import { mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unlessMissing } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { MAX_NAMES_PER_LOOK_UP } from '@brine/common/protocol/limits.ts';
import { keyOf } from './file-cache.ts';

const FIRST_WINDOW = 256;
/** A run that has made one change tends to make more, and each discards what was read ahead. */
const WINDOW_AFTER_CHANGE = 16;
const GROWTH = 8;
const MAX_RECORDS = 256;

/**
 * Guesses the names that a job asks for next, from the last job that began with the same name. The
 * guess grows only as it proves right, so a job pays little for files that it does not use.
 */
export class ReadAhead {
  readonly #record: string;
  readonly #earlier: readonly string[];
  readonly #positions: ReadonlyMap<string, number>;
  readonly #asked = new Set<string>();
  #window = FIRST_WINDOW;
  #guessed = new Set<string>();

  constructor(cachedir: string, saltenv: string, first: string) {
    this.#record = join(cachedir, 'names', keyOf(saltenv, first));
    this.#earlier = unlessMissing(() => readFileSync(this.#record, 'utf8'))?.split('\0') ?? [];
    this.#positions = new Map(this.#earlier.map((name, i) => [name, i]));
  }

  note(name: string): void {
    this.#asked.add(name);
  }

  after(name: string): string[] {
    const at = this.#positions.get(name);
    if (at === undefined) return [];
    const hits = [...this.#guessed].filter((one) => this.#asked.has(one)).length;
    if (hits * 2 > this.#window)
      this.#window = Math.min(this.#window * GROWTH, MAX_NAMES_PER_LOOK_UP - 1);
    const next = this.#earlier.slice(at + 1, at + 1 + this.#window);
    this.#guessed = new Set(next);
    return next;
  }

  shrink(): void {
    this.#window = WINDOW_AFTER_CHANGE;
    this.#guessed.clear();
  }

  /** Keeps this job's names for the next, in place of the last job's. */
  async save(): Promise<void> {
    const text = [...this.#asked].join('\0');
    if (this.#asked.size < 2 ? this.#earlier.length < 2 : text === this.#earlier.join('\0')) return;
    const folder = dirname(this.#record);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    await writeAtomic(this.#record, text, { mode: 0o600, durable: false });
    const records = readdirSync(folder)
      .map((name) => join(folder, name))
      .map((path) => ({ path, at: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
      .sort((a, b) => b.at - a.at);
    for (const { path } of records.slice(MAX_RECORDS)) rmSync(path, { force: true });
  }
}
