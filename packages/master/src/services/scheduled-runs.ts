import { randomInt } from 'node:crypto';
import { TokenBucket } from '@brine/common/async/token-bucket.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import { momentOfJid, newJid } from '@brine/common/protocol/jid.ts';
import {
  MAX_SCHEDULED_NODES,
  scheduledCall,
  type scheduleService,
} from '@brine/common/protocol/schedule.ts';
import type { Ask } from '@brine/common/protocol/service.ts';
import { remembered } from '@brine/common/values/remember.ts';
import type { EventParts } from '../events/bus.ts';
import { recordReturns } from '../jobs/job-events.ts';
import { findJob, insertJob, storeReturns } from '../store/jobs.ts';
import type { Database } from '../store/schema.ts';

type Report = Ask<typeof scheduleService, 'scheduledReturn'>;

/** A report costs its minion one token, and one more for each `BYTES_PER_TOKEN`. */
const TOKENS_PER_SECOND = 10;
const BURST_TOKENS = 5000;
const BYTES_PER_TOKEN = 16_384;
const TRIES_WITHIN_SECOND = 5;
const TIDY_MS = 3_600_000;

/**
 * The minion's jid, or another of the same second, so that a late report shows when it ran. One from
 * the future is not taken, since a job that is yet to be published could be given the same.
 */
async function freeJid(db: Database, wanted: string): Promise<string> {
  for (let tries = 0; ; tries += 1) {
    const near =
      tries === 0 ? wanted : wanted.slice(0, 14) + String(randomInt(1e6)).padStart(6, '0');
    const isPast = momentOfJid(near) < Date.now();
    const jid = isPast && tries < TRIES_WITHIN_SECOND ? near : newJid();
    if (!(await findJob(db, jid))) return jid;
  }
}

const REMEMBER_MS = 86_400_000;

/**
 * Records a run's token, and returns false for a repeated report. Old tokens are deleted only when
 * a new one comes, as a minion that was away repeats its oldest reports first.
 */
async function noteRun(db: Database, minion: string, token: string): Promise<boolean> {
  const stored = Date.now();
  const { numInsertedOrUpdatedRows } = await db
    .insertInto('scheduled_runs')
    .values({ minion, token, stored })
    .onConflict((conflict) => conflict.doNothing())
    .executeTakeFirst();
  if (!numInsertedOrUpdatedRows) return false;
  await db
    .deleteFrom('scheduled_runs')
    .where('minion', '=', minion)
    .where('stored', '<', stored - REMEMBER_MS)
    .execute();
  return true;
}

async function forgetRunsOfFormerMinions(db: Database): Promise<void> {
  await db
    .deleteFrom('scheduled_runs')
    .where('minion', 'not in', db.selectFrom('keys').select('id').where('status', '=', 'accepted'))
    .execute();
}

/** Stores the runs that minions started by themselves, each as a job of its own. */
export class ScheduledRuns {
  readonly #buckets = new Map<string, TokenBucket>();
  #tidiedAt = performance.now();

  constructor(private readonly parts: Pick<EventParts, 'store' | 'events'>) {}

  async take(id: string, { token, jid: wanted, call, ...returned }: Report): Promise<void> {
    const { store, events } = this.parts;
    this.#charge(id, call.length + returned.value.length);
    const { schedule, metadata, ...called } = conform(
      scheduledCall,
      decode(call, MAX_SCHEDULED_NODES),
    );
    const spec = { calls: [called], target: id, targetType: 'glob', user: 'root' };
    await store.write(async (db) => {
      if (!(await noteRun(db, id, token))) return;
      const jid = await freeJid(db, wanted);
      const created = momentOfJid(jid);
      const job = { jid, spec: encode(spec), created, deadline: created };
      await insertJob(db, job, [{ minion: id, status: 'running', journal: token }]);
      const returns = await storeReturns(db, [{ ...returned, jid, minion: id }]);
      await recordReturns(db, events, returns, { schedule, metadata });
    });
    await this.#expire();
  }

  #charge(id: string, bytes: number): void {
    const fresh = (): TokenBucket => new TokenBucket(TOKENS_PER_SECOND, BURST_TOKENS);
    if (remembered(this.#buckets, id, fresh).take(1 + bytes / BYTES_PER_TOKEN)) return;
    throw new BrineError('this minion reports scheduled runs faster than the master takes them');
  }

  async #expire(): Promise<void> {
    if (performance.now() - this.#tidiedAt < TIDY_MS) return;
    this.#tidiedAt = performance.now();
    this.#buckets.clear();
    await this.parts.store.write(forgetRunsOfFormerMinions);
  }
}
