import { reactorRules } from '@brine/common/config/reactor-rules.ts';
import { isLeftToSalt } from '@brine/common/daemon/beside-salt.ts';
import { encode } from '@brine/common/protocol/codec.ts';
import { newJid } from '@brine/common/protocol/jid.ts';
import { MINION_ID } from '@brine/common/protocol/limits.ts';
import { globMatcher } from '@brine/common/text/glob.ts';
import type { Dict } from '@brine/common/values/value.ts';
import type { DurableConsumer, EventCause } from '../events/bus.ts';
import type { QueuedEvent } from '../render/reactor/work.ts';
import type { Database } from '../store/schema.ts';
import { OWN_TAGS, type FaultReporter } from './fault-reporter.ts';
import type { ReactorParts } from './parts.ts';
import { addReaction, weightsBySource } from './queries.ts';

/** Added to each row's size, so that the queue's limit in bytes also bounds its rows. */
export const ROW_WEIGHT = 4096;
/** One minion cannot fill the queue for the others. */
const SOURCE_SHARE = 1 / 8;
const WEIGH_MS = 1000;
const SALT_CHECK_MS = 1000;

export function minionIn(data: Dict): string | undefined {
  const id = data.get('id');
  return typeof id === 'string' && MINION_ID.test(id) ? id : undefined;
}

/** Puts the events that have reactor files into the store, up to a limit. */
export class ReactionQueue implements DurableConsumer {
  readonly #rules: { matches: (tag: string) => boolean; files: string[] }[];
  /** Bytes by source, as last read from the store, plus what was added since. */
  #weights = new Map<string, number>();
  #total = 0;
  #weighedAt = -Infinity;
  #salt = { reacts: false, checkedAt: -Infinity };

  constructor(
    private readonly parts: ReactorParts,
    private readonly reporter: FaultReporter,
    private readonly onKept: () => void,
  ) {
    const rules = reactorRules(parts.config);
    this.#rules = rules.map(([glob, files]) => ({ matches: globMatcher(glob), files }));
    this.#saltReacts();
  }

  #saltReacts(): boolean {
    const { loaded, log } = this.parts;
    const now = performance.now();
    if (now - this.#salt.checkedAt > SALT_CHECK_MS)
      this.#salt = { reacts: isLeftToSalt('master', loaded, 'reactor', log), checkedAt: now };
    return this.#salt.reacts;
  }

  wants(tag: string): boolean {
    return (
      this.#rules.some(({ matches }) => matches(tag)) &&
      !tag.startsWith(OWN_TAGS) &&
      !this.#saltReacts()
    );
  }

  #hasRoom(source: string): boolean {
    const limit = this.parts.config.reactor_queue_mb * 2 ** 20;
    return this.#total < limit && (this.#weights.get(source) ?? 0) < limit * SOURCE_SHARE;
  }

  async #measure(db: Database): Promise<void> {
    if (performance.now() - this.#weighedAt < WEIGH_MS) return;
    this.#weights = await weightsBySource(db, this.parts.cluster.id);
    this.#total = [...this.#weights.values()].reduce((sum, weight) => sum + weight, 0);
    this.#weighedAt = performance.now();
  }

  async keep(db: Database, tag: string, data: Dict, { via, ...origin }: EventCause): Promise<void> {
    const { store, cluster } = this.parts;
    // As in Salt, a reaction's own runner sets off no reaction, or one to all runs would loop.
    if (/^salt\/(run|wheel)\/\d+\/(new|ret)$/.test(tag) && via === 'reactor') return;
    const source = minionIn(data) ?? tag;
    if (!this.#hasRoom(source)) await this.#measure(db);
    if (!this.#hasRoom(source)) return store.afterCommit(() => this.reporter.full(tag));

    const files = this.#rules.flatMap((rule) => (rule.matches(tag) ? rule.files : []));
    const event: QueuedEvent = { tag, data, files: [...new Set(files)], ...origin };
    const work = encode(event);
    const weight = work.length + ROW_WEIGHT;
    const id = `${newJid()}${cluster.id.slice(0, 8)}`;
    await addReaction(db, { id, master: cluster.id, stage: 'event', source, weight, work });
    this.#total += weight;
    this.#weights.set(source, (this.#weights.get(source) ?? 0) + weight);
    store.afterCommit(this.onKept);
  }
}
