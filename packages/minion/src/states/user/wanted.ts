import { noEffect, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { flag } from '@brine/common/values/schemas.ts';
import { days, localAdd } from '../../host/accounts/parameters.ts';
import { newUserParameters } from '../../host/accounts/users.ts';
import { optionalName, triState, unlessBlank } from '../../host/parameters.ts';

export const presentArgs = {
  ...newUserParameters,
  optional_groups: newUserParameters.groups.describe(
    'Groups that the user joins only if they exist. Like `groups`, this takes the user out of all others, unless `remove_groups` is False.',
  ),
  remove_groups: flag
    .default(true)
    .describe(
      'With `groups` or `optional_groups`, take the user out of all others. With False, the user stays in those.',
    ),
  password: optionalName.describe(
    "The password's hash, as in `/etc/shadow`, or with `hash_password` the password itself.",
  ),
  hash_password: flag
    .default(false)
    .describe(
      'Take `password` as plain text, and hash it with SHA-512. An existing hash that fits the password is kept, whatever its method.',
    ),
  enforce_password: flag
    .default(true)
    .describe(
      'With False, `password` is set only while the account has none, so that the user may change it.',
    ),
  empty_password: flag
    .default(false)
    .describe('Give the account an empty password, whatever `password` says.'),
  password_lock: triState.describe('True locks the password, and False unlocks it.'),
  date: unlessBlank(days).describe(
    "The day of the last password change: days since 1970, or a quoted date such as `'2030-01-31'`. 0 forces a change at the next login.",
  ),
  mindays: takes(
    'whole number',
    unlessBlank(days).describe(
      'The fewest days that must pass between two changes of the password.',
    ),
  ),
  maxdays: takes(
    'whole number',
    unlessBlank(days).describe(
      'The most days for which a password is valid. -1 removes the limit.',
    ),
  ),
  inactdays: takes(
    'whole number',
    unlessBlank(days).describe(
      'For how many days an expired password still lets the user log in to change it. -1 removes the limit.',
    ),
  ),
  warndays: takes(
    'whole number',
    unlessBlank(days).describe('How many days before the password expires the user is warned.'),
  ),
  expire: unlessBlank(days.transform((day) => day || undefined)).describe(
    "The day on which the account expires: days since 1970, or a quoted date such as `'2030-01-31'`. -1 means never, and 0 leaves it as it is.",
  ),
  allow_uid_change: flag
    .default(false)
    .describe(
      "Allow an existing user's id to change. Otherwise a different `uid` fails the state, since the user's files may keep the old id.",
    ),
  allow_gid_change: flag
    .default(false)
    .describe(
      "Allow an existing user's primary group to change. Otherwise a different `gid` fails the state.",
    ),
  persist_home: flag
    .default(false)
    .describe(
      'When `home` changes, move the old folder there. Otherwise the new home starts empty.',
    ),
  win_homedrive: noEffect,
  win_profile: noEffect,
  win_logonscript: noEffect,
  win_description: noEffect,
  local: localAdd,
};

/** Once planning has begun, `password` is a hash and `groups` takes in the optional ones that exist. */
export type Wanted = Arguments<typeof presentArgs>;

export const REDACTED = 'XXX-REDACTED-XXX';
