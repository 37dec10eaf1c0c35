import { noEffect, unsupported, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { flag } from '@brine/common/values/schemas.ts';
import { days } from '../../host/accounts/parameters.ts';
import { newUserParameters } from '../../host/accounts/users.ts';
import { optionalName, triState, unlessBlank } from '../../host/parameters.ts';

export const presentArgs = {
  ...newUserParameters,
  optional_groups: newUserParameters.groups,
  remove_groups: flag.default(true),
  password: optionalName,
  hash_password: flag.default(false),
  enforce_password: flag.default(true),
  empty_password: flag.default(false),
  password_lock: triState,
  date: unlessBlank(days),
  mindays: unlessBlank(days),
  maxdays: unlessBlank(days),
  inactdays: unlessBlank(days),
  warndays: unlessBlank(days),
  expire: unlessBlank(days.transform((day) => day || undefined)),
  allow_uid_change: flag.default(false),
  allow_gid_change: flag.default(false),
  persist_home: flag.default(false),
  win_homedrive: noEffect,
  win_profile: noEffect,
  win_logonscript: noEffect,
  win_description: noEffect,
  local: unsupported,
};

/** Once planning has begun, `password` is a hash and `groups` takes in the optional ones that exist. */
export type Wanted = Arguments<typeof presentArgs>;

export const REDACTED = 'XXX-REDACTED-XXX';
