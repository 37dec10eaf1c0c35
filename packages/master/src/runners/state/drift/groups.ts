import { loadJson } from '@brine/common/json/load.ts';
import { DRIFT_STATUSES, type DriftStatus } from '@brine/common/output/drift.ts';
import { stateEntries } from '@brine/common/output/highstate/state-entry.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { remembered } from '@brine/common/values/remember.ts';
import { str } from '@brine/common/values/repr.ts';
import { dict, type Dict, type Value } from '@brine/common/values/value.ts';
import type { MinionAnswer } from '../../../client/answers.ts';
import { compareOutlines, fillGaps, Outliner, type Outline } from './outline.ts';

/** What stands in a report for a name that is each minion's own, in the order of `Names`. */
const PLACEHOLDERS = ['<id>', '<host>', '<fqdn>'];

export type Names = readonly [id: string, host?: string, fqdn?: string];

/**
 * A bit for each way to read a gap: as the same text on all minions, or as each one's id, host or
 * fqdn.
 */
const SAME = 1;
const OWN = PLACEHOLDERS.map((_, i) => 2 << i);

interface Finding {
  readonly status: DriftStatus;
  /** States, which are mappings, or errors, which are text. */
  readonly items: Value[];
}

interface Group {
  readonly status: DriftStatus;
  readonly minions: string[];
  /** In sorted order, each with the place that it had in the first minion's run. */
  readonly parts: readonly {
    readonly text: string;
    readonly gaps: number;
    readonly place: number;
  }[];
  /** For each gap, the first minion's name in it, and the readings that hold for every minion. */
  readonly names: readonly string[];
  readonly readings: Uint8Array;
}

/**
 * Groups with the same status and outlines, which differ only in the names that fill their gaps.
 */
interface SimilarGroups {
  readonly groups: Group[];
  readonly naming: Map<string, Group[]>;
}

/** When and where another state run began is nothing that sets a minion apart. */
const OTHER_RUN = /^(The function \S+ is running) as PID .*/;

type Answer = Pick<MinionAnswer, 'id' | 'value' | 'retcode' | 'returned'>;

function findingOf({ value, retcode, returned }: Answer): Finding {
  // Only the first line is compared: the rest names a jid, which differs between batches.
  if (!returned) return { status: 'failed', items: str(value).split('\n', 1) };
  const entries = stateEntries(value);
  if (!entries) {
    const errors = [value].flat().map((error) => str(error).replace(OTHER_RUN, '$1'));
    return { status: 'failed', items: errors };
  }
  const items = entries
    .filter(({ result, changed }) => result !== true || changed)
    .map(({ id, fun, name, result, comment, changes }) =>
      dict({ id, function: fun, name, result, comment, changes }),
    );
  const failed = retcode !== 0 || entries.some(({ result }) => result === false);
  return { status: failed ? 'failed' : items.length > 0 ? 'drifted' : 'clean', items };
}

const ownReadings = (name: string, own: Names): number =>
  OWN.reduce((all, bit, i) => (own[i] === name ? all | bit : all), 0);

function shownIn({ names, readings }: Group): string[] {
  return names.map((name, gap) => {
    const left = readings[gap] ?? SAME;
    return left & SAME ? name : (PLACEHOLDERS[OWN.findIndex((bit) => left & bit)] ?? name);
  });
}

function groupAsValue(group: Group): Dict {
  const shown = shownIn(group);
  const items: Value[] = [];
  let gap = 0;
  for (const { text, gaps, place } of group.parts) {
    items[place] = loadJson(fillGaps(text, shown.slice(gap, (gap += gaps))), 'a state');
  }
  return dict({
    status: group.status,
    minions: group.minions,
    states: items.filter((item) => typeof item !== 'string'),
    errors: items.filter((item) => typeof item === 'string'),
  });
}

/**
 * Sorts minions by what a dry run would change on them. Minions are alike when their states differ
 * only in order, and in places where each has its own name. So a group's report, with a minion's
 * names put in, is exactly that minion's. Only one copy of each distinct state is held.
 */
export class DriftGroups {
  readonly #outliner = new Outliner();
  readonly #names = new Map<string, Names>();
  readonly #texts = new Map<string, { readonly text: string; readonly number: number }>();
  readonly #kins = new Map<string, SimilarGroups>();

  /** Every minion's names must be known before the first answer. */
  know(names: Names): void {
    this.#names.set(names[0], names);
    for (const name of names) if (name !== undefined) this.#outliner.add(name);
  }

  #shared({ text }: Outline): { readonly text: string; readonly number: number } {
    return remembered(this.#texts, text, () => ({ text, number: this.#texts.size }));
  }

  add(answer: Answer): void {
    const { id } = answer;
    const { status, items } = findingOf(answer);
    const outlines = items
      .map((item, place) => ({ ...this.#outliner.of(item), place }))
      .sort(compareOutlines);
    const names = outlines.flatMap((outline) => outline.names);
    const own = Uint8Array.from(names, (name) => ownReadings(name, this.#names.get(id) ?? [id]));
    const left = (group: Group, gap: number): number =>
      (group.readings[gap] ?? 0) & ((own[gap] ?? 0) | (group.names[gap] === names[gap] ? SAME : 0));

    const key = `${status} ${outlines.map((outline) => this.#shared(outline).number).join()}`;
    const kin = remembered(this.#kins, key, () => ({ groups: [], naming: new Map() }));
    // A name that is not the minion's own must appear in its group, which narrows the search.
    const candidates = names.reduce((fewest, name, gap) => {
      const naming = own[gap] ? fewest : (kin.naming.get(name) ?? []);
      return naming.length < fewest.length ? naming : fewest;
    }, kin.groups);
    const group = candidates.find((each) => names.every((_, gap) => left(each, gap) !== 0));
    if (group) {
      group.readings.set(names.map((_, gap) => left(group, gap)));
      group.minions.push(id);
      return;
    }
    const parts = outlines.map((outline) => ({
      text: this.#shared(outline).text,
      gaps: outline.names.length,
      place: outline.place,
    }));
    const first = { status, minions: [id], parts, names, readings: own.map((bits) => bits | SAME) };
    kin.groups.push(first);
    for (const name of new Set(names)) remembered(kin.naming, name, () => []).push(first);
  }

  #all(): Group[] {
    return [...this.#kins.values()].flatMap(({ groups }) => groups);
  }

  count(status: DriftStatus): number {
    const groups = this.#all().filter((group) => group.status === status);
    return groups.reduce((sum, { minions }) => sum + minions.length, 0);
  }

  /** The worst status first, and within one the largest group. */
  report(): Dict {
    const groups = this.#all();
    for (const { minions } of groups) minions.sort(compareText);
    groups.sort(
      (a, b) =>
        DRIFT_STATUSES.indexOf(a.status) - DRIFT_STATUSES.indexOf(b.status) ||
        b.minions.length - a.minions.length ||
        compareText(a.minions[0] ?? '', b.minions[0] ?? ''),
    );
    const [clean, drifted, failed] = [
      this.count('clean'),
      this.count('drifted'),
      this.count('failed'),
    ];
    const summary = dict({ minions: clean + drifted + failed, clean, drifted, failed });
    return dict({ summary, groups: groups.map(groupAsValue) });
  }
}
