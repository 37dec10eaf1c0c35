import { mkdirSync, watch, type FSWatcher } from 'node:fs';
import { Dict, truthy } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { describeHolder, HOLDER_FILE } from '../engine/run/run-lock.ts';
import type { Jobs } from '../jobs/jobs.ts';

/** A run with `concurrent=True` takes no lock, and is known only as a job. */
function isConcurrentRun(job: Dict): boolean {
  const [funs, args] = [[job.get('fun')].flat(), [job.get('arg')].flat(2)];
  return (
    funs.some((fun) => typeof fun === 'string' && fun.startsWith('state.')) &&
    args.some((arg) => arg instanceof Dict && truthy(arg.get('concurrent') ?? null))
  );
}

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

  #isUnderWay(): boolean {
    return this.jobs.describe().some(isConcurrentRun) || describeHolder(this.context) !== undefined;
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
