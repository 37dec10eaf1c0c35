import { BrineError } from '@brine/common/errors/error.ts';

/** psql reads a line only as far as a NUL, which would leave a quotation open. */
function checked(text: string): string {
  if (text.includes('\0')) throw new BrineError('PostgreSQL cannot store a NUL character');
  return text;
}

export const identifier = (name: string): string => `"${checked(name).replaceAll('"', '""')}"`;

/** The E form means the same whatever `standard_conforming_strings` says. */
export const literal = (text: string): string => `E'${checked(text).replace(/['\\]/g, '$&$&')}'`;

/** The clauses that have a value, each quoted in its own way. */
export function clauses(
  ...parts: (readonly [keyword: string, quote: (text: string) => string, value?: string])[]
): string {
  return parts
    .flatMap(([keyword, quote, value]) => (value ? `${keyword} ${quote(value)}` : []))
    .join(' ');
}
