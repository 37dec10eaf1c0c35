import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { BrineError, unlessMissing } from '../errors/error.ts';
import { writeAtomic } from './atomic-write.ts';
import { checkFormat } from './check-format.ts';
import { withLock } from './lock.ts';
import { readText } from './read-text.ts';

const versioned = z.object({ format: z.int() });

/** One of Brine's own JSON files, which has a `format` number. Undefined if it does not exist. */
export function readStored<T>(path: string, format: number, schema: z.ZodType<T>): T | undefined {
  const text = unlessMissing(() => readText(path));
  if (text === undefined) return undefined;
  try {
    const data: unknown = JSON.parse(text);
    checkFormat(path, versioned.parse(data).format, format);
    return schema.parse(data);
  } catch (error) {
    if (error instanceof BrineError) throw error;
    throw new BrineError(`${path} is damaged; restore it from a backup`);
  }
}

export const writeStored = (
  path: string,
  format: number,
  data: object,
  mode = 0o600,
): Promise<void> => writeAtomic(path, `${JSON.stringify({ format, ...data })}\n`, { mode });

/** Replaces a private file with what `next` makes of it, while its folder is locked. */
export function updateStored<T extends object>(
  path: string,
  format: number,
  schema: z.ZodType<T>,
  next: (old: T | undefined) => T,
): Promise<T> {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  return withLock(join(dirname(path), '.lock'), async () => {
    const data = next(readStored(path, format, schema));
    await writeStored(path, format, data);
    return data;
  });
}
