import { Limiter } from '@brine/common/async/limiter.ts';
import type { MinionConfig } from '@brine/common/config/minion.ts';
import { equals } from '@brine/common/values/compare.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { mineIsConfigured } from '../define/mine/configured.ts';
import type { Jobs } from '../jobs/jobs.ts';
import type { MasterLink } from '../link/master-link.ts';

const NAME = '__mine_interval';
/** A master that restarts gets all its minions back at once, and each update compiles a pillar. */
const REJOIN_SPREAD_MS = 300_000;
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

export interface MineSetup {
  readonly config: MinionConfig;
  readonly jobs: Jobs;
  readonly link: MasterLink;
}

/** Runs `mine.update` on connecting, every `mine_interval`, and when pillar's functions change. */
export class MineUpdates {
  #pillar = new Dict();
  #timer: NodeJS.Timeout | undefined;
  readonly #limiter = new Limiter(1);
  #queued = false;
  /** Whether the last update found no master, or there has been none. */
  #owed = true;

  constructor(private readonly setup: MineSetup) {}

  /** `isForgotten` is whether the master has lost what it had of this minion. */
  connected(isForgotten: boolean): void {
    this.#owed ||= isForgotten;
    this.#updateIn(this.#owed ? 0 : Math.random() * Math.min(REJOIN_SPREAD_MS, this.#intervalMs));
  }

  follow(pillar: Dict): void {
    const part = dict({ mine_functions: pillar.get('mine_functions') });
    if (equals(part, this.#pillar)) return;
    this.#pillar = part;
    if (this.#timer) this.#updateIn(0);
  }

  get #intervalMs(): number {
    return Math.min(this.setup.config.mine_interval * 60_000, LONGEST_TIMEOUT_MS);
  }

  /** Updates take turns, so that an older one cannot end last. */
  #updateIn(ms: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#updateIn(this.#intervalMs);
      if (this.#queued) return;
      this.#queued = true;
      void this.#limiter.run(() => this.#update());
    }, ms);
  }

  async #update(): Promise<void> {
    const { config, jobs, link } = this.setup;
    this.#queued = false;
    this.#owed = !link.current;
    if (this.#owed || !mineIsConfigured(config, this.#pillar)) return;
    const call = { fun: 'mine.update', args: [], kwargs: new Dict(), schedule: NAME };
    await jobs.startOwn(call, config.mine_return_job);
  }
}
