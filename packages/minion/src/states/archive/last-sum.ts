import { join } from 'node:path';
import * as z from 'zod';
import { str } from '@brine/common/values/repr.ts';
import type { StateContext } from '../../define/define-state.ts';
import { StoredRecord } from '../../host/stored-record.ts';

/**
 * The sum of the archive that was last extracted to a target. A new release may have a new address
 * or a new state ID, so it is kept under both, and outside the cache, which may be emptied.
 */
export class LastSum {
  readonly #records: StoredRecord<string>[];
  /** Where an earlier release kept it. */
  readonly #cached: StoredRecord<string>;

  constructor({ config, declaration }: StateContext, target: string, address: string) {
    const id = str(declaration.get('__id__') ?? null);
    const record = (folder: string, ...key: string[]): StoredRecord<string> =>
      new StoredRecord(join(folder, 'archives'), [target, ...key], z.string());
    this.#records = [record(config.data_dir, 'state', id), record(config.data_dir, address)];
    this.#cached = record(config.cachedir, address);
  }

  read(): string | undefined {
    return [...this.#records, this.#cached].map((record) => record.read()).find(Boolean);
  }

  async write(sum: string): Promise<void> {
    for (const record of this.#records) if (record.read() !== sum) await record.write(sum);
  }
}
