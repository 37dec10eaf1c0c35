import * as z from 'zod';
import { takes } from '@brine/common/values/schema-types.ts';
import { flag, scalarText, whole } from '@brine/common/values/schemas.ts';

/** Text for one field of an account database. */
export const accountField = scalarText.pipe(
  z.string().regex(/^[^:\n\0]*$/, 'it cannot hold a colon or a line break'),
);

export const accountName = scalarText.pipe(
  z.string().regex(/^[^-:,\n\0][^:,\n\0]*$/, 'expected the name of a user or a group'),
);

export const accountId = whole.pipe(z.number().nonnegative());

export const groupReference = z.union([accountId, accountName], "expected a group's name or id");

const DAY_MS = 86_400_000;

/** A count of days, where -1 is none. A date counts from 1970. */
export const days = takes(
  'days or a date',
  z.union(
    [whole, z.iso.date().transform((date) => Date.parse(date) / DAY_MS)],
    'expected a number of days or a date',
  ),
);

export const localAdd = flag
  .default(false)
  .describe(
    'Keep the account in `/etc`, even if a directory such as LDAP has one of that name. Creating it needs the package `libuser`.',
  );

export const localRemoval = flag
  .default(false)
  .describe('Remove only the account in `/etc`, and ignore one in a directory such as LDAP.');
