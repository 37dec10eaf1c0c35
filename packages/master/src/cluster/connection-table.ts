import { batches } from '@brine/common/async/batches.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import type { MinionLink } from '../minions/link.ts';
import type { Presence } from '../minions/presence.ts';
import type { Database } from '../store/schema.ts';
import type { Store } from '../store/store.ts';
import {
  addConnections,
  connectionsElsewhere,
  dropConnections,
  minionsOf,
  type Connection,
} from './queries.ts';

/** Keeps this master's rows in `connections` the same as its links. */
export class ConnectionTable {
  readonly #claim: (link: MinionLink) => Promise<string | undefined>;

  constructor(
    private readonly master: string,
    store: Store,
    private readonly presence: Presence,
  ) {
    this.#claim = store.batched((db, links) => this.#claimAll(db, links));
    const drop = store.batched<string, void>(async (db, ids) => {
      const gone = ids.filter((id) => !presence.link(id));
      await dropConnections(db, master, gone);
      return [];
    });
    // If this write fails, `resync` deletes the row later.
    presence.on('gone', ({ id }) => void drop(id).catch(() => {}));
  }

  #rowOf({ id: minion, journal, release, address }: MinionLink): Connection {
    const since = this.presence.since(minion);
    return {
      minion,
      master: this.master,
      journal,
      release: release.replaceAll('\0', ''),
      since,
      address: address ?? null,
    };
  }

  async claim(link: MinionLink): Promise<void> {
    const refusal = await this.#claim(link);
    if (refusal) throw new BrineError(refusal);
  }

  /** Gives, for each link, why it is refused. */
  async #claimAll(db: Database, links: MinionLink[]): Promise<(string | undefined)[]> {
    const ids = links.map(({ id }) => id);
    const others = await connectionsElsewhere(db, this.master, ids);
    const rivals = new Map(others.filter(({ lives }) => lives).map((row) => [row.minion, row]));
    const refusals = links.map(({ id, journal, ended }) => {
      const rival = rivals.get(id);
      if (rival && rival.journal !== journal)
        return `another host is connected as ${id} with the same key, and keeps its jobs`;
      // The minion has since connected to another master, so this link is out of date.
      const overtaken = rival && rival.since > this.presence.since(id);
      return ended || overtaken ? 'it has connected again since' : undefined;
    });
    const rows = links.filter((_, i) => !refusals[i]).map((link) => this.#rowOf(link));
    if (rows.length > 0) await addConnections(db, rows, true);
    return refusals;
  }

  /** Within a write: applies the changes that were lost while the database was down. */
  async resync(db: Database): Promise<void> {
    const listed = new Set(await minionsOf(db, this.master));
    const gone = [...listed].filter((id) => !this.presence.link(id));
    if (gone.length > 0) await dropConnections(db, this.master, gone);
    const unlisted = this.presence.everyReady().filter(({ id }) => !listed.has(id));
    for (const batch of batches(unlisted)) {
      const rows = batch.map((link) => this.#rowOf(link));
      await addConnections(db, rows, false);
    }
  }
}
