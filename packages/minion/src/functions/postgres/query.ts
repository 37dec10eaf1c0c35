import { flag, scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { FunctionDefinition } from '../../define/define-function.ts';
import { connectionParameters } from '../../host/postgres/psql.ts';
import { reader, writer } from './define.ts';

function parseCsv(text: string): string[][] {
  const rows: string[][] = [[]];
  for (const [, quoted, plain = '', end] of text.matchAll(
    /(?:"([^"]*(?:""[^"]*)*)"|([^,\n]*))([,\n])/gy,
  )) {
    rows.at(-1)?.push(quoted?.replaceAll('""', '"') ?? plain);
    if (end === '\n') rows.push([]);
  }
  return rows.slice(0, -1);
}

export const version = reader("The server's version.", {}, async (psql) =>
  (await psql.run('SHOW server_version')).trim(),
);

const queryRows = writer(
  'Run one query. Returns its rows as a list of mappings, with every value as text.',
  {
    query: scalarText.describe(
      'One SQL statement that returns rows: a `SELECT`, or a change with `RETURNING`.',
    ),
    ...connectionParameters,
    write: flag
      .default(false)
      .describe(
        'Runs the query in a `READ WRITE` transaction. Set it for a query that changes data, although leaving it out does not prevent a change.',
      ),
  },
  async (psql, { query, write }) => {
    const copy = `COPY (${query.replace(/;\s*$/, '')}\n) TO STDOUT WITH CSV HEADER`;
    const printed = write
      ? psql.run('START TRANSACTION READ WRITE', copy, 'COMMIT')
      : psql.runQuery(copy);
    const [header = [], ...rows] = parseCsv(await printed);
    return rows.map((row) => new Dict(header.map((column, i) => [column, row[i] ?? ''])));
  },
);

export const psql_query: FunctionDefinition = {
  ...queryRows,
  probe: 'asks',
  acts: ({ write }) => write === true,
};
