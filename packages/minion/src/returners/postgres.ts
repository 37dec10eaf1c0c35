import type { Client } from 'pg';
import * as z from 'zod';
import { port } from '@brine/common/config/shared.ts';
import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import type { Item, Use } from '@brine/common/returners/destination.ts';
import { str } from '@brine/common/values/repr.ts';
import { mapping, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { jsonText, storableText } from './json-text.ts';
import { defineSink } from './sink.ts';

const CONNECT_MS = 10_000;
const QUERY_MS = 45_000;
/** The widths of the columns in Salt's layout. A longer text would be refused for ever. */
const [FUN_WIDTH, NAME_WIDTH] = [50, 255];

/** Salt's own example writes `None` for a setting that is not used. */
const unlessNone = <T>(schema: z.ZodType<T>): z.ZodType<T | undefined> =>
  z.preprocess((value) => (value === 'None' ? undefined : value), schema.optional());

const connection = {
  host: scalarText.default('localhost'),
  port: port.default(5432),
  user: scalarText.default('salt'),
  db: scalarText.default('salt'),
  sslmode: unlessNone(
    z.enum(['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full']),
  ),
  sslrootcert: unlessNone(scalarText),
  sslcert: unlessNone(scalarText),
  sslkey: unlessNone(scalarText),
  sslcrl: unlessNone(scalarText),
};
type Connection = z.output<z.ZodObject<typeof connection>> & { readonly password: string };

type Statement = readonly [text: string, values: string[]];

const json = (value: Value | undefined): string => jsonText(value ?? null, storableText);
const cell = (value: Value | undefined, width = NAME_WIDTH): string =>
  Array.from(
    storableText(
      [value ?? '']
        .flat()
        .map(str)
        .join()
        .slice(0, 2 * width),
    ),
  )
    .slice(0, width)
    .join('');

function returnRow({ at, data }: Item): Statement {
  const [fun, jid, id] = [
    cell(data.get('fun'), FUN_WIDTH),
    cell(data.get('jid')),
    cell(data.get('id')),
  ];
  const success = String(data.get('success') === true);
  return [
    'insert into salt_returns (fun, jid, return, id, success, full_ret, alter_time) values ($1, $2, $3, $4, $5, $6, $7)',
    [fun, jid, json(data.get('return')), id, success, json(data), new Date(at).toISOString()],
  ];
}

function eventRow({ at, data, master }: Item): Statement {
  return [
    'insert into salt_events (tag, data, master_id, alter_time) values ($1, $2, $3, $4)',
    [cell(data.get('tag')), json(data.get('data')), cell(master), new Date(at).toISOString()],
  ];
}

/** For the event of a new job, or of a return. A minion's scheduled run has only the second. */
function jobRows({ at, data: event }: Item): Statement[] {
  const data = mapping.parse(event.get('data'));
  const load = new Dict([...data].filter(([key]) => key !== 'return'));
  const job: Statement = [
    'insert into jids (jid, load) values ($1, $2) on conflict do nothing',
    [cell(data.get('jid')), json(load)],
  ];
  if (!data.has('return')) return [job];
  return [...(data.has('schedule') ? [job] : []), returnRow({ at, data })];
}

function rowsOf(item: Item, use: Use): Statement[] {
  if (use === 'job_cache') return jobRows(item);
  return [use === 'returner' ? returnRow(item) : eventRow(item)];
}

async function connect({ db, port: at, ...rest }: Connection, label: string): Promise<Client> {
  const pg = await import('pg');
  const { connectByAny, tlsChoices } = await import('@brine/common/network/postgres-tls.ts');
  const given = Object.entries({ ...rest, port: String(at) }).flatMap(
    ([key, value]): [string, string][] => (value === undefined ? [] : [[key, value]]),
  );
  const url = `postgres:///${encodeURI(db)}?${new URLSearchParams(given).toString()}`;
  const limits = { connectionTimeoutMillis: CONNECT_MS, query_timeout: QUERY_MS };
  return connectByAny(
    tlsChoices(url, label),
    async (way) => {
      const client = new pg.Client({ ...way, ...limits, application_name: 'brine returner' });
      // A lost connection is met by the next query.
      await client.on('error', () => {}).connect();
      return client;
    },
    label,
  );
}

/** All of the rows are added, or none. */
async function insert(items: readonly Item[], to: Connection, use: Use): Promise<void> {
  let client: Client | undefined;
  try {
    client = await connect(to, "the returner's settings");
    await client.query('begin');
    for (const row of items.flatMap((item) => rowsOf(item, use))) await client.query(...row);
    await client.query('commit');
  } catch (error) {
    const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
    throw new BrineError(`the database ${to.db} at ${to.host}: ${messageOf(cause)}`);
  } finally {
    await client?.end();
  }
}

export const pgjsonb = defineSink({
  // Salt's manual shows an alternative's settings under the second.
  prefixes: ['returner.pgjsonb', 'pgjsonb'],
  settings: { ...connection, pass: scalarText.default('salt') },
  write: (items, { pass, ...rest }, _, use) => insert(items, { ...rest, password: pass }, use),
});

export const postgres = defineSink({
  prefixes: ['returner.postgres'],
  settings: { ...connection, passwd: scalarText.default('salt') },
  write: (items, { passwd, ...rest }, _, use) => insert(items, { ...rest, password: passwd }, use),
});
