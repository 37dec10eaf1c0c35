import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type * as z from 'zod';
import { unlessMissing } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';

/** A small JSON value that persists between runs, in a file of `folder` named by its key. */
export class StoredRecord<T> {
  readonly #path: string;

  constructor(
    folder: string,
    key: readonly unknown[],
    private readonly schema: z.ZodType<T>,
  ) {
    this.#path = join(folder, createHash('sha256').update(JSON.stringify(key)).digest('hex'));
  }

  read(): T | undefined {
    const text = unlessMissing(() => readFileSync(this.#path, 'utf8'));
    return text ? this.schema.safeParse(JSON.parse(text)).data : undefined;
  }

  write(value: T): Promise<void> {
    mkdirSync(dirname(this.#path), { recursive: true, mode: 0o700 });
    return writeAtomic(this.#path, JSON.stringify(value), { mode: 0o600 });
  }
}
