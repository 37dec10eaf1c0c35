import { CompiledQuery, PostgresAdapter, type RawBuilder } from 'kysely';
import type { Database } from './schema.ts';

const MAX_ROWS = 256;

type ColumnType = 'text' | 'integer' | 'double precision' | 'bytea';

/**
 * Runs `statement`, which may read `rows` as the table `given`, and gives what it returns. One
 * statement for many rows spares PostgreSQL a round trip for each.
 */
export async function withValuesTable<Row, Result>(
  db: Database,
  columns: { readonly [Name in keyof Row & string]: ColumnType },
  rows: readonly Row[],
  statement: RawBuilder<Result>,
): Promise<Result[]> {
  const names = Object.keys(columns) as (keyof Row & string)[];
  const { sql: text, parameters } = statement.compile(db);
  const postgres = db.getExecutor().adapter instanceof PostgresAdapter;
  const results: Result[] = [];
  for (let start = 0; start < rows.length;) {
    // Powers of two, so that SQLite prepares few statements.
    const count = Math.min(MAX_ROWS, 2 ** Math.floor(Math.log2(rows.length - start)));
    const batch = rows.slice(start, (start += count));
    // As text, since Kysely's tree for each cell would cost more than the database's work.
    // PostgreSQL takes a bare parameter for text, and SQLite would cast bytes to a number.
    let n = parameters.length;
    const mark = (name: keyof Row & string): string =>
      postgres ? `$${++n}::${columns[name]}` : '?';
    const values = batch.map(() => `(${names.map(mark).join()})`).join();
    const cells = batch.flatMap((row) => names.map((name) => row[name]));
    const whole = CompiledQuery.raw(
      `with given (${names.join()}) as (values ${values}) ${text}`,
      postgres ? [...parameters, ...cells] : [...cells, ...parameters],
    );
    results.push(...(await db.executeQuery<Result>(whole)).rows);
  }
  return results;
}
