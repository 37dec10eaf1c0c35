import { setImmediate as nextTurn } from 'node:timers/promises';
import { Limiter } from '@brine/common/async/limiter.ts';
import type { TimeShare } from '@brine/common/async/time-share.ts';
import type { MineQuestion } from '@brine/common/protocol/mine.ts';
import { remembered } from '@brine/common/values/remember.ts';
import type { Dict } from '@brine/common/values/value.ts';
import type { Reader } from '../../minions/candidates.ts';
import type { Database } from '../../store/schema.ts';
import type { Store } from '../../store/store.ts';
import { MineCache, type MineAnswer } from './cache.ts';

const IDLE_MS = 15_000;
const MAX_KEPT_BYTES = 128 * 2 ** 20;

/** Reads the mine. Questions take turns, so that those who ask together share one read of the store. */
export class Mine {
  #cache: MineCache | undefined;
  readonly #limiter = new Limiter(1);
  readonly #idle = setTimeout(() => (this.#cache = undefined), IDLE_MS).unref();

  constructor(
    private readonly db: Database,
    private readonly nodegroups: Dict,
  ) {}

  /** Without a `reader`, the master itself asks, and sees every entry. */
  get(question: MineQuestion, reader?: Reader, payer?: TimeShare): Promise<MineAnswer> {
    const askedAt = performance.now();
    return this.#limiter.run(async () => {
      await nextTurn();
      const began = performance.now();
      if (!this.#cache || this.#cache.bytes > MAX_KEPT_BYTES)
        this.#cache = new MineCache(this.db, this.nodegroups);
      this.#idle.refresh();
      return this.#cache.answer(question, reader, askedAt).finally(() => payer?.charge(began));
    });
  }
}

const mines = new WeakMap<Store, Mine>();

/** The one reader of a store's mine, which minions' requests and templates share. */
export const mineOf = (store: Store, nodegroups: Dict): Mine =>
  remembered(mines, store, () => new Mine(store.db, nodegroups));
