import { existsSync, writeFileSync } from 'node:fs';
import { SqliteDialect, type SqliteStatement } from 'kysely';
import Database from 'libsql';
import { failingAs } from '@brine/common/errors/error.ts';
import type { Backend } from './backend.ts';

const MAX_PREPARED = 200;
/** The wait blocks the whole thread, so it is short. */
const BUSY_TIMEOUT_MS = 2000;
/** Without a limit, the write-ahead log stays as large as the largest commit made it. */
const KEPT_LOG_BYTES = 8 * 2 ** 20;

/** libsql gives a blob as an ArrayBuffer. */
function withBytes(row: unknown): unknown {
  const columns = row as Record<string, unknown>;
  for (const [name, value] of Object.entries(columns)) {
    if (value instanceof ArrayBuffer) columns[name] = new Uint8Array(value);
  }
  return row;
}

/** libsql, in the shape that Kysely drives. */
export function sqliteBackend(path: string): Backend {
  const label = `the store ${path}`;
  const named = <T>(operation: () => T): T => failingAs(label, operation);

  // SQLite gives its side files the mode of the main one.
  if (!existsSync(path)) writeFileSync(path, '', { mode: 0o600, flag: 'a' });
  const db = named(() => new Database(path));
  named(() => {
    db.exec(`pragma busy_timeout = ${BUSY_TIMEOUT_MS}`);
    db.exec('pragma journal_mode = wal; pragma synchronous = full');
    db.exec(`pragma journal_size_limit = ${KEPT_LOG_BYTES}`);
  });

  // A deferred transaction that reads first cannot wait for another process's write. And a prepared
  // `begin` that found the store locked would fail every commit until the garbage collector took it.
  const begin: SqliteStatement = {
    reader: false,
    all: () => [],
    iterate: () => [].values(),
    run() {
      named(() => db.exec('begin immediate'));
      return { changes: 0, lastInsertRowid: 0 };
    },
  };

  const prepared = new Map<string, SqliteStatement>();
  function compile(text: string): SqliteStatement {
    const statement = named(() => db.prepare(text));
    // A statement that failed keeps its locks, and its error, until it is dropped.
    const attempt = <T>(operation: () => T): T => {
      prepared.delete(text);
      const result = named(operation);
      if (prepared.size >= MAX_PREPARED) prepared.clear();
      prepared.set(text, wrapped);
      return result;
    };
    const wrapped: SqliteStatement = {
      reader: statement.reader,
      all: (parameters) => attempt(() => statement.all([...parameters]).map(withBytes)),
      run: (parameters) => attempt(() => statement.run([...parameters])),
      iterate: (parameters) => wrapped.all(parameters).values(),
    };
    return wrapped;
  }

  const database = {
    get inTransaction(): boolean {
      return db.inTransaction;
    },
    prepare: (text: string): SqliteStatement =>
      text === 'begin' ? begin : (prepared.get(text) ?? compile(text)),
    close(): void {
      // SQLite would do this on closing, but libsql holds the file open while a statement is left.
      // It gives way at once to another program that has the store in use.
      try {
        db.exec('pragma busy_timeout = 0; pragma wal_checkpoint(truncate)');
      } catch {
        // The disk is full, and the log keeps what it holds until the store is next opened.
      }
      db.close();
    },
  };
  return { label, dialect: new SqliteDialect({ database }) };
}
