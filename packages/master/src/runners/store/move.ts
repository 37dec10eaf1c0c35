import { existsSync, renameSync } from 'node:fs';
import { sql } from 'kysely';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { daemonLockPath } from '@brine/common/config/shared.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { syncFolder } from '@brine/common/files/atomic-write.ts';
import { tryLock } from '@brine/common/files/lock.ts';
import { livingMasters } from '../../cluster/queries.ts';
import type { Database } from '../../store/schema.ts';
import { sqliteFile, Store } from '../../store/store.ts';

const PAGE_ROWS = 500;
const PAGE_BYTES = 8 * 2 ** 20;

type Row = Record<string, unknown>;

/** A table's rows, in pages that are small in both rows and bytes. */
async function* pagesOf(db: Database, table: string, columns: string[]): AsyncGenerator<Row[]> {
  const lengths = columns.map((name) => sql`coalesce(length(${sql.id(name)}), 0)`);
  for (let after = -Number.MAX_SAFE_INTEGER; ;) {
    const { rows: sizes } = await sql<{ n: number; bytes: number }>`
      select rowid as n, ${sql.join(lengths, sql` + `)} as bytes from ${sql.id(table)}
      where rowid > ${after} order by rowid limit ${PAGE_ROWS}
    `.execute(db);
    let total = 0;
    const last = sizes.find(({ bytes }) => (total += bytes) > PAGE_BYTES) ?? sizes.at(-1);
    if (!last) return;
    const page = sql<Row>`select * from ${sql.id(table)} where rowid > ${after} and rowid <= ${last.n}`;
    yield (await page.execute(db)).rows;
    after = last.n;
  }
}

async function copyTables(from: Database, to: Database): Promise<Map<string, number>> {
  const counts = new Map<string, number>();
  for (const { name, columns } of await from.introspection.getTables()) {
    const names = columns.map((column) => column.name);
    const heading = sql`${sql.id(name)} (${sql.join(names.map((column) => sql.id(column)))})`;
    await sql`delete from ${sql.id(name)}`.execute(to);
    for await (const page of pagesOf(from, name, names)) {
      const values = page.map((row) => sql`(${sql.join(names.map((column) => row[column]))})`);
      await sql`insert into ${heading} values ${sql.join(values)}`.execute(to);
      counts.set(name, (counts.get(name) ?? 0) + page.length);
    }
  }
  return counts;
}

async function checkUnused(db: Database, label: string): Promise<void> {
  const [master] = await livingMasters(db);
  if (master) throw new BrineError(`the master on ${master.host} is using ${label}; stop it first`);
  for (const table of ['keys', 'deliveries'] as const) {
    if (
      await db
        .selectFrom(table)
        .select(sql`1`.as('one'))
        .limit(1)
        .executeTakeFirst()
    )
      throw new BrineError(`${label} already holds keys or jobs, and two stores cannot be merged`);
  }
}

/** Copies this host's SQLite store into `target`, whole or not at all. Gives the rows of each table. */
export async function moveStore(config: MasterConfig, target: Store): Promise<Map<string, number>> {
  const file = sqliteFile(config);
  if (!config.database_url) throw new BrineError("set database_url in the master's config first");
  if (!existsSync(file)) throw new BrineError(`there is no ${file} to move`);
  if (!(await tryLock(daemonLockPath(config)))) throw new BrineError('stop brine-master first');
  const source = await Store.open({ ...config, database_url: undefined });
  try {
    // As a write, so that brine-key changes nothing meanwhile.
    const counts = await source.write((from) =>
      target.write(async (to) => {
        await checkUnused(to, target.label);
        const copied = await copyTables(from, to);
        // A moved store is no restored one.
        await to.deleteFrom('origin').execute();
        return copied;
      }),
    );
    await sql`pragma journal_mode = delete`.execute(source.db);
    renameSync(file, `${file}.moved`);
    syncFolder(config.data_dir);
    return counts;
  } finally {
    await source.close();
  }
}
