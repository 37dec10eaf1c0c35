import { batches } from '@brine/common/async/batches.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { readMine, readMineHeads, type MineHead } from '../../store/mine.ts';
import type { Database, MineClock } from '../../store/schema.ts';

/** One minion's entry. It is replaced, not changed, when the entry or the minion's data changes. */
export interface Entry extends MineHead {
  /** Read when an answer first needs it. */
  value?: Uint8Array;
}

/** A cache of all minions' mine entries of one name. */
export class Column {
  /** In the order of their ids. It is another array after each change. */
  entries: readonly Entry[] = [];
  #revision = 0;

  constructor(
    private readonly db: Database,
    readonly name: string,
  ) {}

  /** Makes the copy at least as new as `clock`. Gives the number of entries that it read. */
  async catchUp({ revision, removed }: MineClock): Promise<number> {
    if (revision === this.#revision) return 0;
    const afresh = removed > this.#revision || revision < this.#revision;
    const changed = await readMineHeads(this.db, this.name, afresh ? 0 : this.#revision);
    if (afresh || changed.length > 0) {
      const ids = new Set(changed.map(({ minion }) => minion));
      const kept = afresh ? [] : this.entries.filter(({ minion }) => !ids.has(minion));
      this.entries = [...kept, ...changed].sort((a, b) => compareText(a.minion, b.minion));
    }
    this.#revision = revision;
    return changed.length;
  }

  /** Gives entries their values. False if one has since gone, or is now for other readers. */
  async fill(entries: readonly Entry[]): Promise<boolean> {
    for (const batch of batches(entries)) {
      const ids = batch.map(({ minion }) => minion);
      const rows = new Map(
        (await readMine(this.db, ids, this.name)).map((row) => [row.minion, row]),
      );
      for (const entry of batch) {
        const row = rows.get(entry.minion);
        if (!row?.value || row.allow !== entry.allow) return false;
        entry.value = row.value;
      }
    }
    return true;
  }
}
