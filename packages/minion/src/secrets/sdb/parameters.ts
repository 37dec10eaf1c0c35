// The arguments that the `sdb` functions and runners share.
import { count } from '@brine/common/config/shared.ts';
import { anyValue, scalarText } from '@brine/common/values/schemas.ts';

export const uri = scalarText.describe('The address, as `sdb://PROFILE/KEY`.');

export const setParameters = { uri, value: anyValue.describe('The value to store.') };

export const hashParameters = {
  uri,
  length: count.default(8).describe('How many characters the random text has.'),
  chars: scalarText
    .refine((text) => text !== '', 'expected some characters')
    .default('abcdefghijklmnopqrstuvwxyz0123456789!@#$%^&*(-_=+)')
    .describe('The characters to choose from.'),
};
