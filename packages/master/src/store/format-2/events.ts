import type { ColumnDefinitionBuilder as Column } from 'kysely';
import { required } from '../columns.ts';
import type { Database } from '../schema.ts';

const key = (column: Column): Column => column.primaryKey();

export async function addEvents({ schema }: Database): Promise<void> {
  await schema
    .createTable('fired_events')
    .addColumn('minion', 'text', required)
    .addColumn('token', 'text', required)
    .addColumn('created', 'double precision', required)
    .addPrimaryKeyConstraint('fired_events_key', ['minion', 'token'])
    .execute();
  await schema
    .createTable('listeners')
    .addColumn('id', 'text', key)
    .addColumn('master', 'text', required)
    .addColumn('tagmatch', 'text', required)
    .execute();
  await schema
    .createTable('relayed_events')
    .addColumn('listener', 'text', required)
    .addColumn('sender', 'text', required)
    .addColumn('n', 'integer', required)
    .addColumn('news', 'bytea', required)
    .addPrimaryKeyConstraint('relayed_events_key', ['listener', 'sender', 'n'])
    .execute();
  await schema
    .createTable('announced_presence')
    .addColumn('minions', 'text', required)
    .addColumn('listed', 'double precision', required)
    .execute();
  await schema
    .createTable('reactions')
    .addColumn('id', 'text', key)
    .addColumn('master', 'text', required)
    .addColumn('stage', 'text', required)
    .addColumn('source', 'text', required)
    .addColumn('weight', 'integer', required)
    .addColumn('work', 'bytea', required)
    .execute();
  await schema
    .createIndex('reactions_in_turn')
    .on('reactions')
    .columns(['master', 'stage', 'id'])
    .execute();
  await schema
    .createTable('causes')
    .addColumn('jid', 'text', key)
    .addColumn('root', 'text', required)
    .addColumn('chain', 'bytea', required)
    .addColumn('created', 'double precision', required)
    .execute();
  await schema
    .createTable('repeat_credits')
    .addColumn('root', 'text', key)
    .addColumn('credit', 'double precision', required)
    .addColumn('created', 'double precision', required)
    .execute();
}
