// Schemas of arguments that many modules share.

import * as z from 'zod';
import { flag, scalarText } from '@brine/common/values/schemas.ts';

export const off = flag.default(false);
export const on = flag.default(true);

/** True or False, or undefined for None, which leaves the setting unmanaged. */
export const triState = z.preprocess((value) => value ?? undefined, flag.optional()).optional();

/** Trees pass empty text or False for a value that their pillar lacks. */
export function unlessBlank<T>(schema: z.ZodType<T>): z.ZodType<T | undefined> {
  return z.preprocess(
    (value) => (value === '' || value === false ? undefined : value),
    schema.optional(),
  );
}

export const optionalName = unlessBlank(scalarText);

/** A list, or its items in one text with commas between them. */
export function commaList<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z.preprocess((value): unknown => {
    if (typeof value === 'string') return value.split(',').map((part) => part.trim());
    return Array.isArray(value) || value === undefined ? value : [value];
  }, z.array(item));
}

export const lowerCase = <T>(schema: z.ZodType<T>): z.ZodType<T> =>
  z.preprocess((value) => (typeof value === 'string' ? value.toLowerCase() : value), schema);

/** Text with no line break. The final newline of a YAML block scalar is dropped. */
export const oneLine = scalarText.pipe(
  z
    .string()
    .trim()
    .regex(/^[^\n\r\0]*$/, 'expected a single line'),
);

export const oneWord = oneLine.pipe(z.string().regex(/^\S+$/, 'expected one word'));

export const absolutePath = oneLine.pipe(z.string().startsWith('/', 'expected an absolute path'));
