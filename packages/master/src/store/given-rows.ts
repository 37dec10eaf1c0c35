import { PostgresAdapter, sql, type RawBuilder } from 'kysely';
import type { Database } from './schema.ts';

const MAX_ROWS = 256;

type ColumnType = 'text' | 'integer' | 'double precision' | 'bytea';

/**
 * Runs `statement`, which may read `rows` as the table `given`, and gives what it returns. One
 * statement for many rows spares PostgreSQL a round trip for each.
 */
export async function withGiven<Row, Result>(
  db: Database,
  columns: { readonly [Name in keyof Row & string]: ColumnType },
  rows: readonly Row[],
  statement: RawBuilder<Result>,
): Promise<Result[]> {
  const names = Object.keys(columns) as (keyof Row & string)[];
  // PostgreSQL takes a bare parameter for text, and SQLite would cast bytes to a number.
  const casts = db.getExecutor().adapter instanceof PostgresAdapter;
  const cell = (row: Row, name: keyof Row & string): unknown =>
    casts ? sql`cast(${row[name]} as ${sql.raw(columns[name])})` : row[name];
  const results: Result[] = [];
  for (let start = 0; start < rows.length;) {
    // Powers of two, so that SQLite prepares few statements.
    const count = Math.min(MAX_ROWS, 2 ** Math.floor(Math.log2(rows.length - start)));
    const values = rows
      .slice(start, (start += count))
      .map((row) => sql`(${sql.join(names.map((name) => cell(row, name)))})`);
    const whole = sql<Result>`
      with given (${sql.raw(names.join())}) as (values ${sql.join(values)}) ${statement}`;
    results.push(...(await whole.execute(db)).rows);
  }
  return results;
}
