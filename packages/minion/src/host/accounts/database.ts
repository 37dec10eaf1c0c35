import { readFileSync, statSync } from 'node:fs';
import { runProcess } from '@brine/common/process/run.ts';
import { which } from '@brine/common/process/which.ts';

/** One line of an account database, split at its colons. */
export type Row = readonly string[];

interface Snapshot {
  readonly stamp: string;
  readonly rows: readonly Row[];
  readonly byKey: ReadonlyMap<string | number, Row>;
}

/** File times are coarse, so a file changed this recently may change again unnoticed. */
const SETTLE_MS = 20;

function parseRows(text: string): Row[] {
  return text
    .split('\n')
    .filter((line) => /^[^#+\-\s].*:/.test(line))
    .map((line) => line.split(':'));
}

/** `passwd`, `group` or `shadow`: the file in /etc, then the other NSS sources. */
export class AccountDatabase {
  #snapshot: Snapshot | undefined;

  constructor(private readonly name: 'passwd' | 'group' | 'shadow') {}

  #local(): Snapshot {
    const path = `/etc/${this.name}`;
    const { ino, size, ctimeMs } = statSync(path);
    const stamp = `${ino} ${size} ${ctimeMs}`;
    if (this.#snapshot?.stamp === stamp) return this.#snapshot;
    const rows = parseRows(readFileSync(path, 'utf8'));
    const byKey = new Map<string | number, Row>();
    // The first line with a name or an id wins.
    for (const row of rows.toReversed()) byKey.set(row[0] ?? '', row).set(Number(row[2]), row);
    const snapshot = { stamp, rows, byKey };
    this.#snapshot = Date.now() - ctimeMs > SETTLE_MS ? snapshot : undefined;
    return snapshot;
  }

  /** The rows that `getent` finds for `keys`, or with no keys all that it can list. */
  async rows(...keys: string[]): Promise<Row[]> {
    const getent = which('getent');
    if (!getent) return [];
    return parseRows((await runProcess([getent, '--', this.name, ...keys])).stdout.toString());
  }

  localRows(): readonly Row[] {
    return this.#local().rows;
  }

  /** Looks up by name if `key` is a string, and by id if it is a number. */
  async find(key: string | number, onlyLocal = false): Promise<Row | undefined> {
    const local = this.#local().byKey.get(key);
    if (local || onlyLocal) return local;
    // `getent` would read a name made of digits as an id.
    if (typeof key === 'string' && /^\s*[-+]?\d*$/.test(key)) return undefined;
    return (await this.rows(String(key)))[0];
  }
}
