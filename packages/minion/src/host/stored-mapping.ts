import { readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { BrineError, unlessMissing } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { checkFormat } from '@brine/common/files/check-format.ts';
import { withLock } from '@brine/common/files/lock.ts';
import { decode, encode } from '@brine/common/protocol/codec.ts';
import { fields, mapping } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';

const FORMAT = 1;
const stored = fields(z.object({ format: z.int(), values: mapping.optional() }));

/** A mapping of any values in a private file, which several processes may change at once. */
export class StoredMapping {
  constructor(readonly path: string) {}

  read(): Dict {
    const bytes = unlessMissing(() => readFileSync(this.path));
    if (!bytes) return new Dict();
    let content: z.output<typeof stored>;
    try {
      content = stored.parse(decode(bytes, Infinity));
    } catch {
      throw new BrineError(`${this.path} is damaged; restore it from a backup, or remove it`);
    }
    checkFormat(this.path, content.format, FORMAT);
    return content.values ?? new Dict();
  }

  /** Lets `edit` change the mapping in place, while no other process can. Gives what `edit` gives. */
  update<T>(edit: (values: Dict) => T): Promise<T> {
    return this.#locked(async () => {
      const values = this.read();
      const answer = edit(values);
      await this.#write(values);
      return answer;
    });
  }

  /** Works on a damaged file too. */
  replace(values: Dict): Promise<void> {
    return this.#locked(() => this.#write(values));
  }

  #locked<T>(work: () => Promise<T>): Promise<T> {
    return withLock(join(dirname(this.path), '.lock'), work);
  }

  async #write(values: Dict): Promise<void> {
    if (values.size === 0) rmSync(this.path, { force: true });
    else await writeAtomic(this.path, encode({ format: FORMAT, values }), { mode: 0o600 });
  }
}
