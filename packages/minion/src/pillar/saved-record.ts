import { readFileSync } from 'node:fs';
import * as z from 'zod';
import { unlessMissing } from '@brine/common/errors/error.ts';
import { checkFormat } from '@brine/common/files/check-format.ts';
import { conform, decode } from '@brine/common/protocol/codec.ts';
import { record } from '@brine/common/protocol/service.ts';

/** An encoded file of pillar's values, which has a `format` number. Undefined if it does not exist. */
export function readSaved<T>(path: string, format: number, schema: z.ZodType<T>): T | undefined {
  const bytes = unlessMissing(() => readFileSync(path));
  if (!bytes) return undefined;
  const stored = decode(bytes);
  checkFormat(path, conform(record({ format: z.int() }), stored).format, format);
  return conform(schema, stored);
}
