import { mkdirSync, watch, type FSWatcher } from 'node:fs';
import type { Context } from '../define/context.ts';
import { describeHolder, HOLDER_FILE } from '../engine/run/run-lock.ts';
import type { Jobs } from '../jobs/jobs.ts';

/** Follows this host's state runs for one beacon. A run may well begin and end between two polls. */
export class StateRuns {
  readonly #watcher: FSWatcher;
  #seen = false;

  constructor(
    private readonly context: Context,
    private readonly jobs: Jobs,
  ) {
    const { cachedir } = context.config;
    mkdirSync(cachedir, { recursive: true, mode: 0o700 });
    this.#watcher = watch(cachedir, (_, file) => (this.#seen ||= file === HOLDER_FILE));
    this.#watcher.on('error', () => {});
  }

  /** A run with `concurrent=True` takes no lock, and is known only as a job. */
  #isUnderWay(): boolean {
    const isRun = (fun: unknown): boolean => typeof fun === 'string' && fun.startsWith('state.');
    if (this.jobs.describe().some((job) => [job.get('fun')].flat().some(isRun))) return true;
    return describeHolder(this.context) !== undefined;
  }

  /** Whether a run was under way at any time since the last call. */
  sinceLastCall(): boolean {
    const before = this.#seen;
    this.#seen = this.#isUnderWay();
    return before || this.#seen;
  }

  close(): void {
    this.#watcher.close();
  }
}
