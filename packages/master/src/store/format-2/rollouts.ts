import type { Database } from '../schema.ts';

export async function addRollouts({ schema }: Database): Promise<void> {
  await schema
    .createTable('rollouts')
    .addColumn('id', 'text', (column) => column.primaryKey())
    .addColumn('entries', 'integer', (column) => column.notNull())
    .addColumn('ended', 'double precision')
    .execute();
  await schema.createIndex('rollouts_by_end').on('rollouts').column('ended').execute();
  // Apart from `rollouts`, whose row is rewritten at each step, since a plan can be large.
  await schema
    .createTable('rollout_plans')
    .addColumn('rollout', 'text', (column) => column.primaryKey())
    .addColumn('plan', 'bytea', (column) => column.notNull())
    .execute();
  await schema
    .createTable('rollout_log')
    .addColumn('rollout', 'text', (column) => column.notNull())
    .addColumn('n', 'integer', (column) => column.notNull())
    .addColumn('at', 'double precision', (column) => column.notNull())
    .addColumn('jid', 'text')
    .addColumn('entry', 'bytea', (column) => column.notNull())
    .addPrimaryKeyConstraint('rollout_log_key', ['rollout', 'n'])
    .execute();
  await schema.createIndex('rollout_jobs').on('rollout_log').column('jid').execute();
}
