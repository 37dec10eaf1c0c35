import { batches } from '@brine/common/async/batches.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import { mapping } from '@brine/common/values/schemas.ts';
import { entry, plan, type Entry, type Plan } from '../control/rollout-record.ts';
import { decryptedSpec, encrypted } from '../store/encryption.ts';
import type { Database, Tables } from '../store/schema.ts';

export type Rollout = Tables['rollouts'];
export type Attempt = Pick<
  Tables['deliveries'],
  'minion' | 'status' | 'retcode' | 'success' | 'reboot_from' | 'reboot_due'
>;

export class NoSuchRollout extends BrineError {
  constructor(id: string) {
    super(`there is no rollout ${id}; it may have expired`);
  }
}

/** Someone else has added to the log since it was read. */
export class Overtaken extends BrineError {}

export async function insertRollout(db: Database, id: string, given: Plan): Promise<void> {
  const spec = await encrypted(db, encode(given.spec));
  await db.insertInto('rollouts').values({ id, entries: 0 }).execute();
  await db
    .insertInto('rollout_plans')
    .values({ rollout: id, plan: encode({ ...given, spec }) })
    .execute();
}

export function findRollout(db: Database, id: string): Promise<Rollout | undefined> {
  return db.selectFrom('rollouts').selectAll().where('id', '=', id).executeTakeFirst();
}

export function allRollouts(db: Database): Promise<Rollout[]> {
  return db.selectFrom('rollouts').selectAll().orderBy('id').execute();
}

export function openRollouts(db: Database): Promise<Rollout[]> {
  return db.selectFrom('rollouts').selectAll().where('ended', 'is', null).execute();
}

export async function readPlan(db: Database, id: string): Promise<Plan> {
  const plans = db.selectFrom('rollout_plans').select('plan');
  const row = await plans.where('rollout', '=', id).executeTakeFirst();
  if (!row) throw new NoSuchRollout(id);
  const stored = mapping.parse(decode(row.plan));
  const spec = stored.get('spec');
  // Format 2 has it in clear.
  if (spec instanceof Uint8Array) stored.set('spec', decode(await decryptedSpec(db, spec)));
  return conform(plan, stored);
}

/** The log from its entry number `from`, as far as it goes. */
export async function* readLog(
  db: Database,
  id: string,
  from = 0,
): AsyncGenerator<{ at: number; entry: Entry }> {
  const size = 500;
  for (let next = from; ; next += size) {
    const rows = await db
      .selectFrom('rollout_log')
      .select(['at', 'entry'])
      .where('rollout', '=', id)
      .where('n', '>=', next)
      .orderBy('n')
      .limit(size)
      .execute();
    for (const row of rows) yield { at: row.at, entry: conform(entry, decode(row.entry)) };
    if (rows.length < size) return;
  }
}

/** Adds to a log that has `length` entries. This check is why no step is ever taken twice. */
export async function appendLog(
  db: Database,
  id: string,
  length: number,
  added: readonly Entry[],
): Promise<void> {
  const at = Date.now();
  const { numUpdatedRows } = await db
    .updateTable('rollouts')
    .set({ entries: length + added.length, ended: added.at(-1)?.kind === 'ended' ? at : null })
    .where('id', '=', id)
    .where('entries', '=', length)
    .executeTakeFirst();
  if (numUpdatedRows === 0n) throw new Overtaken(`rollout ${id} has moved on`);
  const rows = added.map((each, i) => {
    const jid = each.kind === 'sent' ? each.jid : null;
    return { rollout: id, n: length + i, at, jid, entry: encode(each) };
  });
  for (const batch of batches(rows)) await db.insertInto('rollout_log').values(batch).execute();
}

/** How a job stands on some of its minions, without their returns. */
export async function attemptsOf(db: Database, jid: string, minions: string[]): Promise<Attempt[]> {
  const ofJob = db
    .selectFrom('deliveries')
    .select(['minion', 'status', 'retcode', 'success', 'reboot_from', 'reboot_due'])
    .where('jid', '=', jid);
  const found: Attempt[] = [];
  for (const batch of batches(minions))
    found.push(...(await ofJob.where('minion', 'in', batch).execute()));
  return found;
}

export function firstEnded(db: Database): Promise<{ id: string; ended: number } | undefined> {
  return db
    .selectFrom('rollouts')
    .select(['id', 'ended'])
    .where('ended', 'is not', null)
    .$narrowType<{ ended: number }>()
    .orderBy('ended')
    .limit(1)
    .executeTakeFirst();
}

export async function deleteRollout(db: Database, id: string): Promise<void> {
  await db.deleteFrom('rollout_log').where('rollout', '=', id).execute();
  await db.deleteFrom('rollout_plans').where('rollout', '=', id).execute();
  await db.deleteFrom('rollouts').where('id', '=', id).execute();
}
