import { setTimeout as wait } from 'node:timers/promises';
import { Limiter } from '@brine/common/async/limiter.ts';
import { TimeShare } from '@brine/common/async/time-share.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { decode } from '@brine/common/protocol/codec.ts';
import { checkMineSize, MAX_MINE_NODES } from '@brine/common/protocol/mine.ts';
import type { MineEntry, MineQuestion, mineService } from '@brine/common/protocol/mine.ts';
import { Malformed } from '@brine/common/protocol/scan.ts';
import type { Ask } from '@brine/common/protocol/service.ts';
import { compileTarget } from '@brine/common/targeting/matcher.ts';
import { remembered } from '@brine/common/values/remember.ts';
import type { EventParts } from '../../events/bus.ts';
import type { Requester } from '../../minions/link.ts';
import { removeMine, saveMine, type MineInput } from '../../store/mine.ts';
import type { Database } from '../../store/schema.ts';
import { ruleOf } from './access.ts';
import type { MineAnswer } from './cache.ts';
import { mineOf } from './mine.ts';

/** Other minions will decode this value, so it is checked before it is stored. */
function checkValue({ name, value }: MineEntry): void {
  try {
    if (value) decode(value, MAX_MINE_NODES);
  } catch (error) {
    if (!(error instanceof Malformed)) throw error;
    throw new BrineError(`the mine cannot hold '${name}': ${error.message}`);
  }
}

function charging<T>(share: TimeShare, work: () => T): T {
  const began = performance.now();
  try {
    return work();
  } finally {
    share.charge(began);
  }
}

/** What minions ask of the mine. Each changes its own entries alone. */
export class MineRequests {
  readonly #limiter = new Limiter();
  /** Separate from the session's quota, so that a costly query delays no heartbeat or return. */
  readonly #shares = new Map<string, TimeShare>();

  constructor(private readonly parts: Pick<EventParts, 'store' | 'config'>) {}

  read(question: MineQuestion, { id }: Requester): Promise<MineAnswer> {
    const { store, config } = this.parts;
    const { nodegroups } = config;
    return this.#inTurn(id, (share) => {
      const { target, type } = question;
      charging(share, () => compileTarget(target, type, { nodegroups, exactPillar: true }));
      return mineOf(store, nodegroups).get(
        question,
        { id, trusted: config.pillar_trust.grains },
        share,
      );
    });
  }

  store(
    { entries, clear }: Ask<typeof mineService, 'storeMine'>,
    requester: Requester,
  ): Promise<null> {
    const { nodegroups } = this.parts.config;
    const checked = (entry: MineEntry): MineInput => {
      checkValue(entry);
      return { ...entry, allow: ruleOf(entry.allow, nodegroups) };
    };
    return this.#inTurn(requester.id, (share) => {
      checkMineSize(entries);
      const rows = charging(share, () => entries.map(checked));
      return this.#write(requester, share, (db) => saveMine(db, requester.id, rows, clear));
    });
  }

  delete(name: string, requester: Requester): Promise<null> {
    return this.#inTurn(requester.id, (share) =>
      this.#write(requester, share, (db) => removeMine(db, [requester.id], [name])),
    );
  }

  #inTurn<T>(id: string, work: (share: TimeShare) => Promise<T>): Promise<T> {
    const share = remembered(this.#shares, id, () => new TimeShare());
    return this.#limiter.runInOrder(id, async () => {
      const { restMs } = share;
      if (restMs > 0) await wait(restMs, undefined, { ref: false });
      return work(share);
    });
  }

  #write(
    requester: Requester,
    share: TimeShare,
    change: (db: Database) => Promise<void>,
  ): Promise<null> {
    return this.parts.store.write(async (db) => {
      const began = performance.now();
      // brine-key deletes a key and its mine before this master hears of it.
      const key = db.selectFrom('keys').select('id').where('id', '=', requester.id);
      if (requester.ended || !(await key.where('status', '=', 'accepted').executeTakeFirst()))
        throw new BrineError('the session has ended');
      await change(db).finally(() => share.charge(began));
      return null;
    });
  }
}
