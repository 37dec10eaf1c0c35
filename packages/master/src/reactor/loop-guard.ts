import type { Step } from '../render/reactor/work.ts';
import type { Database } from '../store/schema.ts';
import { linkOf } from './causes.ts';
import { wasReactedOn } from './queries.ts';

const WINDOW_MS = 10 * 60_000;
const PAUSE_MS = 60_000;
/** A loop that fans out is assumed when this many minions each reach this share of the limit. */
const CROWD = 3;
const CROWD_SHARE = 1 / 15;

interface Tally {
  readonly counts: Map<string, number>;
  /** The call that each source was last counted for. All the events of one call count once. */
  readonly calls: Map<string, string | undefined>;
  readonly crowd: Set<string>;
}

/**
 * Stops loops whose causes cannot be traced. It counts echoes: events of no known job that set off
 * the same reaction again, from a minion that reactions have sent jobs to.
 */
export class LoopGuard {
  /** By reaction. */
  readonly #tallies = new Map<string, Tally>();
  /** By reaction, or by reaction and source. */
  readonly #pausedUntil = new Map<string, number>();
  #since = Date.now();

  constructor(private readonly limit: number) {}

  #tallyOf(key: string): Tally {
    const now = Date.now();
    if (now - this.#since > WINDOW_MS) {
      this.#since = now;
      this.#tallies.clear();
      for (const [paused, until] of this.#pausedUntil)
        if (until < now) this.#pausedUntil.delete(paused);
    }
    const tally = this.#tallies.get(key) ?? {
      counts: new Map(),
      calls: new Map(),
      crowd: new Set(),
    };
    this.#tallies.set(key, tally);
    return tally;
  }

  /** Counts a step that is about to run on `hosts` minions. True if it must not run. */
  async refuses(db: Database, step: Step, hosts: number): Promise<boolean> {
    if (step.traced || this.limit === 0) return false;
    const { file, line, fun } = linkOf(step);
    const source = step.minion ?? step.tag;
    const key = `${file}:${line}:${fun}`;
    const own = `${key}\n${source}`;
    if ([key, own].some((one) => Date.now() < (this.#pausedUntil.get(one) ?? 0))) return true;

    const { counts, calls, crowd } = this.#tallyOf(key);
    if (step.call !== undefined && calls.get(source) === step.call) return false;
    calls.set(source, step.call);
    const count = (counts.get(source) ?? 0) + 1;
    counts.set(source, count);
    const joinsCrowd = hosts > 1 && count > this.limit * CROWD_SHARE && !crowd.has(source);
    if (count <= this.limit && !joinsCrowd) return false;
    if (step.minion !== undefined && !(await wasReactedOn(db, step.minion, this.#since))) {
      counts.delete(source);
      return false;
    }
    if (count > this.limit) {
      counts.delete(source);
      this.#pausedUntil.set(own, Date.now() + PAUSE_MS);
      return true;
    }
    if (crowd.add(source).size < CROWD) return false;
    this.#tallies.delete(key);
    this.#pausedUntil.set(key, Date.now() + PAUSE_MS);
    return true;
  }
}
