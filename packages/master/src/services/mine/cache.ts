import { BrineError } from '@brine/common/errors/error.ts';
import type { Stored } from '@brine/common/mine/answer.ts';
import { encode } from '@brine/common/protocol/codec.ts';
import { MAX_PAYLOAD_BYTES } from '@brine/common/protocol/limits.ts';
import type { MineQuestion } from '@brine/common/protocol/mine.ts';
import { compileTarget, type Matcher } from '@brine/common/targeting/matcher.ts';
import { someOf } from '@brine/common/text/some-of.ts';
import { remembered } from '@brine/common/values/remember.ts';
import type { Dict } from '@brine/common/values/value.ts';
import { readerMatches, type Reader } from '../../minions/candidates.ts';
import { select } from '../../minions/targets.ts';
import { readMineClock } from '../../store/mine.ts';
import type { Database, MineClock } from '../../store/schema.ts';
import { Access } from './access.ts';
import { Column, type Entry } from './column.ts';

/** Roughly what each takes in memory. */
const ENTRY_BYTES = 300;
const VERDICT_BYTES = 50;
const CHARACTER_BYTES = 100;

export interface MineAnswer {
  /** A `Stored`, encoded. */
  readonly data: Uint8Array;
  readonly warnings: string[];
}

/** For each name that was asked for, its entries. */
type Found = (readonly Entry[])[];

/** A compiled target, with its cached results. */
interface Selection {
  readonly matcher: Matcher;
  readonly verdicts: Map<Entry, boolean>;
  /** Those that match, of a column as it stands. */
  readonly matched: WeakMap<readonly Entry[], Entry[]>;
  /** The last answer for each choice of names, with the entries that it holds. */
  readonly answers: Map<string, { readonly found: Found; readonly data: Uint8Array }>;
}

/**
 * Answers one mine query at a time, from a cache that it first checks against the store's revision.
 */
export class MineCache {
  /** Roughly what the copies have taken so far. */
  bytes = 0;
  readonly #columns = new Map<string, Column>();
  readonly #selections = new Map<string, Selection>();
  readonly #access: Access;
  #reading: { readonly at: number; readonly clock: MineClock } | undefined;

  constructor(
    private readonly db: Database,
    private readonly nodegroups: Dict,
  ) {
    this.#access = new Access(db, nodegroups);
  }

  /** The answer holds every change made before `askedAt`, on the clock of `performance.now()`. */
  async answer(
    question: MineQuestion,
    reader: Reader | undefined,
    askedAt: number,
  ): Promise<MineAnswer> {
    const selection = this.#selectionOf(question);
    const clock = await this.#clockAfter(askedAt);
    const isChosen = await readerMatches(this.db, selection.matcher, reader);
    const warnings: string[] = [];
    const found: Found = [];
    let size = 0;
    for (const name of question.names) {
      const column = await this.#columnOf(name, clock);
      const warn = (text: string): void => void warnings.push(`mine.get ${name}: ${text}`);
      const matched =
        selection.matched.get(column.entries) ?? (await this.#matching(column, selection));
      selection.matched.set(column.entries, matched);
      const chosen =
        isChosen === undefined
          ? matched
          : withReader(column.entries, matched, reader?.id, isChosen);
      const visible = reader ? await this.#access.visible(chosen, reader, warn) : chosen;
      const entries = withValues(visible, warn);
      size += sizeOf(entries);
      if (size > MAX_PAYLOAD_BYTES)
        throw new BrineError(`the mine's answer is over the limit of ${MAX_PAYLOAD_BYTES} bytes`);
      const unread = entries.filter((entry) => !entry.value);
      this.bytes += sizeOf(unread);
      if (!(await column.fill(unread))) return this.answer(question, reader, performance.now());
      found.push(entries);
    }
    return { data: this.#encoded(question, found, selection), warnings };
  }

  /** Queries that waited together share one read of the revision, however fast the mine changes. */
  async #clockAfter(time: number): Promise<MineClock> {
    if (!this.#reading || this.#reading.at <= time)
      this.#reading = { at: performance.now(), clock: await readMineClock(this.db) };
    return this.#reading.clock;
  }

  #encoded(question: MineQuestion, found: Found, { answers }: Selection): Uint8Array {
    const key = JSON.stringify([question.names, question.grouped]);
    const last = answers.get(key);
    if (last && areSame(found, last.found)) return last.data;
    const data = encode(shaped(question, found));
    answers.set(key, { found, data });
    this.bytes += last ? data.length - last.data.length : data.length + key.length + ENTRY_BYTES;
    return data;
  }

  #selectionOf({ target, type }: MineQuestion): Selection {
    const key = JSON.stringify([target, type]);
    return remembered(this.#selections, key, () => {
      this.bytes += ENTRY_BYTES + key.length * CHARACTER_BYTES;
      const matcher = compileTarget(target, type, { nodegroups: this.nodegroups });
      return { matcher, verdicts: new Map(), matched: new WeakMap(), answers: new Map() };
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
    const unknown = entries.filter((entry) => !verdicts.has(entry));
    this.bytes += unknown.length * VERDICT_BYTES;
    const { matched, unjudged } = await select(this.db, matcher, idsOf(unknown));
    const [matching, lacking] = [new Set(matched), new Set(unjudged)];
    for (const entry of unknown)
      if (!lacking.has(entry.minion)) verdicts.set(entry, matching.has(entry.minion));
    // Left out, a host would quietly vanish from whatever is built from the answer.
    if (unjudged.length > 0) {
      throw new BrineError(
        `mine.get ${name}: the master lacks the ${[...matcher.needs].join(' or ')} of ${someOf(unjudged)}, so it cannot tell who matches; run saltutil.refresh_pillar there, or the runner cache.clear_mine`,
      );
    }
    return entries.filter((entry) => verdicts.get(entry));
  }
}

/** `matched`, with the reader's own entry put in or left out. */
function withReader(
  all: readonly Entry[],
  matched: Entry[],
  id: string | undefined,
  isChosen: boolean,
): Entry[] {
  if (matched.some(({ minion }) => minion === id) === isChosen) return matched;
  const others = new Set(matched);
  return all.filter((entry) => (entry.minion === id ? isChosen : others.has(entry)));
}

/** Those whose function has ever worked. One that failed at its last update is warned of. */
function withValues(entries: Entry[], warn: (text: string) => void): Entry[] {
  const failed = entries.filter((entry) => entry.failed);
  if (failed.length === 0) return entries;
  warn(`it failed at the last update of ${someOf(idsOf(failed))}, so it is old or absent there`);
  return entries.filter((entry) => entry.size > 0);
}

function shaped({ names, grouped }: MineQuestion, found: Found): Stored {
  const groups: Stored = new Map();
  for (const [i, name] of names.entries()) {
    const group: Stored = new Map();
    for (const { minion, value } of found[i] ?? []) if (value) group.set(minion, value);
    if (!grouped) return group;
    if (group.size > 0) groups.set(name, group);
  }
  return groups;
}

const areSame = (a: Found, b: Found): boolean =>
  a.every(
    (entries, i) =>
      entries.length === b[i]?.length && entries.every((entry, j) => entry === b[i]?.[j]),
  );

const idsOf = (entries: readonly Entry[]): string[] => entries.map(({ minion }) => minion);

const sizeOf = (entries: readonly Entry[]): number =>
  entries.reduce((sum, { minion, size }) => sum + minion.length + size, 0);
