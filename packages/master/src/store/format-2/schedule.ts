import type { Database } from '../schema.ts';

export async function addSchedule({ schema }: Database): Promise<void> {
  await schema
    .createTable('scheduled_runs')
    .addColumn('minion', 'text', (column) => column.notNull())
    .addColumn('token', 'text', (column) => column.notNull())
    .addColumn('stored', 'double precision', (column) => column.notNull())
    .addPrimaryKeyConstraint('scheduled_runs_key', ['minion', 'token'])
    .execute();
  await schema
    .createIndex('scheduled_runs_by_age')
    .on('scheduled_runs')
    .columns(['minion', 'stored'])
    .execute();
  await schema
    .createTable('schedule_turns')
    .addColumn('name', 'text', (column) => column.notNull())
    .addColumn('master', 'text', (column) => column.notNull())
    .addColumn('due', 'double precision', (column) => column.notNull())
    .addColumn('running', 'integer', (column) => column.notNull())
    .addPrimaryKeyConstraint('schedule_turns_key', ['name', 'master'])
    .execute();
}
