import { sql } from 'kysely';
import { checkFormat } from '@brine/common/files/stored-json.ts';
import { required } from './columns.ts';
import { addCluster } from './format-2/cluster.ts';
import { addEvents } from './format-2/events.ts';
import { addMine } from './format-2/mine.ts';
import { addMinionStamps } from './format-2/minions.ts';
import { addRollouts } from './format-2/rollouts.ts';
import { addSchedule } from './format-2/schedule.ts';
import { addApprovals } from './format-3/approvals.ts';
import { addRevocations } from './format-3/revocations.ts';
import { addReactionRuns } from './format-3/reaction-runs.ts';
import { addReturnSecrets } from './format-3/secrets.ts';
import type { Database } from './schema.ts';

async function createFirstTables({ schema }: Database): Promise<void> {
  await schema
    .createTable('keys')
    .addColumn('id', 'text', required)
    .addColumn('status', 'text', required)
    .addColumn('signing_key', 'text', (column) => column.notNull().unique())
    .addColumn('curve_key', 'text', (column) => column.notNull().unique())
    .addPrimaryKeyConstraint('keys_key', ['id', 'status'])
    .execute();
  await schema
    .createTable('minions')
    .addColumn('id', 'text', (column) => column.primaryKey())
    .addColumn('grains', 'bytea', required)
    .addColumn('pillar', 'bytea')
    .execute();
  await schema
    .createTable('jobs')
    .addColumn('jid', 'text', (column) => column.primaryKey())
    .addColumn('spec', 'bytea', required)
    .addColumn('created', 'double precision', required)
    .addColumn('deadline', 'double precision', required)
    .execute();
  await schema
    .createTable('deliveries')
    .addColumn('jid', 'text', required)
    .addColumn('minion', 'text', required)
    .addColumn('status', 'text', required)
    .addColumn('journal', 'text')
    .addColumn('updated', 'double precision', required)
    .addColumn('value', 'bytea')
    .addColumn('retcode', 'integer')
    .addColumn('success', 'integer')
    .addColumn('out', 'text')
    .addPrimaryKeyConstraint('deliveries_key', ['jid', 'minion'])
    .execute();
  await schema
    .createIndex('open_deliveries')
    .on('deliveries')
    .column('minion')
    .where(sql<boolean>`status in ('queued', 'sent', 'running')`)
    .execute();
}

async function addFleetTables(db: Database): Promise<void> {
  for (const add of [addCluster, addEvents, addMine, addMinionStamps, addRollouts, addSchedule])
    await add(db);
}

async function addFormat3(db: Database): Promise<void> {
  for (const add of [addApprovals, addReactionRuns, addReturnSecrets, addRevocations])
    await add(db);
}

/** Step n takes a store from format n to n + 1. A released step is never edited. */
const MIGRATIONS = [createFirstTables, addFleetTables, addFormat3];

async function formatOf(db: Database): Promise<number> {
  return (await db.selectFrom('meta').select('format').executeTakeFirst())?.format ?? 0;
}

/** Brings a store to this release's format, whole or not at all. */
export async function migrate(db: Database, label: string): Promise<void> {
  // A new store has no `meta`. Any other fault is met again below.
  if ((await formatOf(db).catch(() => 0)) === MIGRATIONS.length) return;
  await db.transaction().execute(async (transaction) => {
    await transaction.schema
      .createTable('meta')
      .ifNotExists()
      .addColumn('format', 'integer')
      .execute();
    const format = await formatOf(transaction);
    checkFormat(label, format, MIGRATIONS.length);
    for (const step of MIGRATIONS.slice(format)) await step(transaction);
    await transaction.deleteFrom('meta').execute();
    await transaction.insertInto('meta').values({ format: MIGRATIONS.length }).execute();
  });
}
