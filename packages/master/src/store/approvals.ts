import { sql } from 'kysely';
import * as z from 'zod';
import type { Database, Tables } from './schema.ts';
import { withValuesTable } from './values-table.ts';

const name = z.string().nullable();
const pair = z.object({ saltenv: name, pillarenv: name });
export type Environments = z.output<typeof pair>;

const environments = z.object({
  /** Those of its first request for the pillar that its config names. */
  first: pair.optional(),
  saltenv: z.array(name).default([]),
  pillarenv: z.array(name).default([]),
  /** What it was last refused, for `pillar.approve`. */
  refused: pair.optional(),
  /** Whether it has been refused for a grain since an operator, or an operator's job, approved any. */
  grainsRefused: z.boolean().optional(),
});

/** The grains and environments that a minion may have pillar for. */
export interface Approval {
  readonly grains: Uint8Array;
  readonly environments: z.output<typeof environments>;
  readonly synced: boolean;
  readonly changed: number;
}

/** Each pair of environments that it may ask for, beginning with its first. */
export function approvedEnvironments({ environments: approved }: Approval): Environments[] {
  const { saltenv = null, pillarenv = null } = approved.first ?? {};
  return [...new Set([saltenv, ...approved.saltenv])].flatMap((one) =>
    Array.from(new Set([pillarenv, ...approved.pillarenv]), (other) => ({
      saltenv: one,
      pillarenv: other,
    })),
  );
}

/** Approves the grains of those minions that have none approved yet. */
export async function approveFirstGrains(
  db: Database,
  given: readonly { id: string; grains: Uint8Array }[],
): Promise<void> {
  const insert = sql`
    insert into approvals (id, grains, synced, changed)
    select id, grains, 0, ${Date.now()} from given where true
    on conflict (id) do nothing`;
  await withValuesTable(db, { id: 'text', grains: 'bytea' }, given, insert);
}

export async function readApproval(db: Database, id: string): Promise<Approval | undefined> {
  const { rows } = await sql<Tables['approvals']>`
    select * from approvals where id = ${id}
  `.execute(db);
  const [row] = rows;
  return (
    row && {
      grains: row.grains,
      environments: environments.parse(JSON.parse(row.environments)),
      synced: row.synced === 1,
      changed: row.changed,
    }
  );
}

export async function saveApproval(db: Database, id: string, approval: Approval): Promise<void> {
  const { grains, changed } = approval;
  const [stored, synced] = [JSON.stringify(approval.environments), Number(approval.synced)];
  await sql`
    insert into approvals values (${id}, ${grains}, ${stored}, ${synced}, ${changed})
    on conflict (id) do update set grains = excluded.grains, environments = excluded.environments,
      synced = excluded.synced, changed = excluded.changed
  `.execute(db);
}

/** Replaces the approved grains that are older than these. */
export async function restoreApprovedGrains(
  db: Database,
  later: readonly Pick<Tables['approvals'], 'id' | 'grains' | 'changed'>[],
): Promise<void> {
  const update = sql`
    update approvals set grains = given.grains, changed = given.changed, synced = 1
    from given where approvals.id = given.id and approvals.changed < given.changed`;
  await withValuesTable(
    db,
    { id: 'text', grains: 'bytea', changed: 'double precision' },
    later,
    update,
  );
}

export function approvalTimes(db: Database): Promise<{ id: string; changed: number }[]> {
  return db.selectFrom('approvals').select(['id', 'changed']).execute();
}
