import { setImmediate as nextTurn } from 'node:timers/promises';
import { BrineError } from '@brine/common/errors/error.ts';
import { encodeMapping, encodePair } from '@brine/common/protocol/encoded-mapping.ts';
import { MAX_PAYLOAD_BYTES } from '@brine/common/protocol/limits.ts';
import type { MineQuestion } from '@brine/common/protocol/mine.ts';
import { compileTarget, type Matcher } from '@brine/common/targeting/matcher.ts';
import { remembered } from '@brine/common/values/remember.ts';
import type { Dict } from '@brine/common/values/value.ts';
import { select } from '../jobs/targets.ts';
import { readMineClock, type MineClock } from '../store/mine.ts';
import type { Database } from '../store/schema.ts';
import type { Store } from '../store/store.ts';
import { Access, type Reader } from './access.ts';
import { Column, type Entry } from './column.ts';
import { someOf } from './some-of.ts';

const IDLE_MS = 15_000;
const MAX_KEPT_BYTES = 128 * 2 ** 20;
/** Roughly what each takes in memory. */
const ENTRY_BYTES = 300;
const VERDICT_BYTES = 50;
const CHARACTER_BYTES = 100;

export interface MineAnswer {
  /** Encoded, since the main thread has no time to decode what 10,000 minions stored. */
  readonly data: Uint8Array;
  readonly warnings: string[];
}

/** One target, with what it has said of each entry. */
interface Selection {
  readonly matcher: Matcher;
  readonly verdicts: Map<Entry, boolean>;
}

/** Answers one question at a time, from copies that it first checks against the store's clock. */
class Copies {
  /** Roughly what the copies have taken so far. */
  bytes = 0;
  readonly #columns = new Map<string, Column>();
  readonly #selections = new Map<string, Selection>();
  readonly #access: Access;

  constructor(
    private readonly db: Database,
    private readonly nodegroups: Dict,
  ) {
    this.#access = new Access(db, nodegroups);
  }

  async answer(question: MineQuestion, reader: Reader | undefined): Promise<MineAnswer> {
    const selection = this.#selectionOf(question);
    const clock = await readMineClock(this.db);
    const warnings: string[] = [];
    const groups: Uint8Array[] = [];
    let size = 0;
    for (const name of question.names) {
      const column = await this.#columnOf(name, clock);
      const warn = (text: string): void => void warnings.push(`mine.get ${name}: ${text}`);
      const matched = await this.#matching(column, selection);
      const entries = reader ? await this.#access.visible(matched, reader, warn) : matched;
      const failed = entries.filter((entry) => entry.failed);
      if (failed.length > 0)
        warn(`it failed at the last update of ${idsOf(failed)}, so it is old or absent there`);

      const stored = failed.length > 0 ? entries.filter((entry) => entry.size > 0) : entries;
      size += sizeOf(stored);
      if (size > MAX_PAYLOAD_BYTES)
        throw new BrineError(`the mine's answer is over the limit of ${MAX_PAYLOAD_BYTES} bytes`);
      const unread = stored.filter((entry) => !entry.pair);
      this.bytes += sizeOf(unread);
      if (!(await column.fill(unread))) return this.answer(question, reader);
      const data = encodeMapping(
        stored.map(({ pair }) => pair).filter((pair) => pair !== undefined),
      );
      if (!question.grouped) return { data, warnings };
      if (stored.length > 0) groups.push(encodePair(name, data));
    }
    return { data: encodeMapping(groups), warnings };
  }

  #selectionOf({ target, type }: MineQuestion): Selection {
    const key = JSON.stringify([target, type]);
    return remembered(this.#selections, key, () => {
      this.bytes += ENTRY_BYTES + key.length * CHARACTER_BYTES;
      const matcher = compileTarget(target, type, { nodegroups: this.nodegroups });
      return { matcher, verdicts: new Map() };
    });
  }

  async #columnOf(name: string, clock: MineClock): Promise<Column> {
    const column = remembered(this.#columns, name, () => {
      this.bytes += ENTRY_BYTES + name.length;
      return new Column(this.db, name);
    });
    const read = await column.catchUp(clock);
    this.bytes += read * ENTRY_BYTES;
    return column;
  }

  async #matching({ name, entries }: Column, { matcher, verdicts }: Selection): Promise<Entry[]> {
    const { needs } = matcher;
    const unknown = entries.filter((entry) => !verdicts.has(entry));
    this.bytes += unknown.length * VERDICT_BYTES;
    const found = await select(
      this.db,
      matcher,
      unknown.map(({ minion }) => minion),
    );
    const [matched, lacking] = [new Set(found.matched), new Set(found.unjudged)];
    for (const entry of unknown)
      if (!lacking.has(entry.minion)) verdicts.set(entry, matched.has(entry.minion));
    // Left out, a host would quietly vanish from whatever is built from the answer.
    const unjudged = unknown.filter((entry) => !verdicts.has(entry));
    if (unjudged.length > 0) {
      throw new BrineError(
        `mine.get ${name}: the master lacks the ${[...needs].join(' or ')} of ${idsOf(unjudged)}, so it cannot tell who matches; run saltutil.refresh_pillar there, or the runner cache.clear_mine`,
      );
    }
    return entries.filter((entry) => verdicts.get(entry));
  }
}

const idsOf = (entries: readonly Entry[]): string => someOf(entries.map(({ minion }) => minion));

const sizeOf = (entries: readonly Entry[]): number =>
  entries.reduce((sum, { minion, size }) => sum + minion.length + size, 0);

/** Reads the mine. Questions take turns, so that those who ask together share one read of the store. */
export class Mine {
  #copies: Copies | undefined;
  #last: Promise<unknown> = Promise.resolve();
  readonly #idle = setTimeout(() => (this.#copies = undefined), IDLE_MS).unref();

  constructor(
    private readonly db: Database,
    private readonly nodegroups: Dict,
  ) {}

  /** Without a `reader`, the master itself asks, and sees every entry. */
  get(
    question: MineQuestion,
    reader?: Reader,
    onSpent?: (ms: number) => void,
  ): Promise<MineAnswer> {
    const answer = this.#last.then(async () => {
      await nextTurn();
      const began = performance.now();
      if (!this.#copies || this.#copies.bytes > MAX_KEPT_BYTES)
        this.#copies = new Copies(this.db, this.nodegroups);
      this.#idle.refresh();
      return this.#copies
        .answer(question, reader)
        .finally(() => onSpent?.(performance.now() - began));
    });
    this.#last = answer.then(ignore, ignore);
    return answer;
  }
}

const ignore = (): void => {};

const mines = new Map<Store, Mine>();

/** The one reader of a store's mine, which minions' requests and templates share. */
export const mineOf = (store: Store, nodegroups: Dict): Mine =>
  remembered(mines, store, () => new Mine(store.db, nodegroups));
