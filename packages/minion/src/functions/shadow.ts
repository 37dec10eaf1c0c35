import * as z from 'zod';
import { noEffect, unsupported as root } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import {
  defineFunction,
  type FunctionDefinition,
  type FunctionTraits,
} from '../define/define-function.ts';
import { accountName, days } from '../host/accounts/parameters.ts';
import {
  AGEING,
  findShadow,
  hashPassword,
  setAgeing,
  setHash,
  setLocked,
  shadowDatabase,
  type Ageing,
} from '../host/accounts/shadow.ts';
import { action } from './succeeded.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    "Inspect and change users' passwords and their ageing, as `/etc/shadow` holds them. A function that changes an account returns True, or False with the reason in the minion's log.",
  example: `
brine '*' shadow.lock_password deploy
brine '*' shadow.set_maxdays deploy 90`,
  guide: 'accounts.md#users-and-groups',
};

export const traits: FunctionTraits = { editsFiles: true };

const name = accountName.describe('The login name of the user to change.');

export const info = defineFunction({
  summary:
    "Return a user's password hash and ageing. Every field is empty if there is no such user.",
  args: { name: scalarText.describe('The login name of the user to look up.'), root },
  effect: 'reads-host',
  async run(args) {
    const shadow = await findShadow(args.name);
    const fields = ['name', 'passwd', ...AGEING.map(({ field }) => field)];
    return shadow ? dict(shadow) : new Dict(fields.map((field) => [field, '']));
  },
});

export const list_users = defineFunction({
  summary: 'List the names of the users that have a shadow entry.',
  args: { root },
  effect: 'reads-host',
  run: async () => (await shadowDatabase.rows()).map(([user = '']) => user).sort(compareText),
});

export const default_hash = defineFunction({
  summary: 'Return `!`, which stands in place of a hash until a password is set.',
  args: {},
  effect: 'pure',
  run: () => '!',
});

export const gen_password = defineFunction({
  summary: 'Return the hash of a password, for `user.present` or `shadow.set_password`.',
  args: {
    password: scalarText.describe('The password, in plain text.'),
    crypt_salt: scalarText
      .optional()
      .describe(
        'The salt of the hash. Without it a random one is used, so each call returns a different hash.',
      ),
    algorithm: z
      .enum(['md5', 'sha256', 'sha512'])
      .optional()
      .describe('The method of hashing. Without it, `sha512`.'),
  },
  effect: 'pure',
  unsteady: true,
  run: (args) => hashPassword(args.password, args.algorithm, args.crypt_salt),
});

export const set_password = action(
  "Set a user's password hash.",
  {
    name,
    password: scalarText.describe(
      'The hash, as `shadow.gen_password` returns it, and not the password itself.',
    ),
    use_usermod: noEffect,
    root,
  },
  (args) => setHash(args.name, args.password),
);

const onUser = (summary: string, act: (user: string) => Promise<void>): FunctionDefinition =>
  action(summary, { name, root }, (args) => act(args.name));

export const del_password = onUser("Empty a user's password.", (user) => setHash(user, ''));
export const lock_password = onUser("Lock a user's password.", (user) => setLocked(user, true));
export const unlock_password = onUser("Unlock a user's password.", (user) =>
  setLocked(user, false),
);

const count = takes('whole number', days.clone());
const daysFor = (argument: keyof Ageing): typeof days =>
  argument === 'date' || argument === 'expire' ? days : count;

const setter = (argument: keyof Ageing, what: string, meaning: string): FunctionDefinition =>
  action(`Set ${what}.`, { name, [argument]: daysFor(argument).describe(meaning), root }, (args) =>
    setAgeing(args.name, { [argument]: args[argument] }),
  );

export const set_date = setter(
  'date',
  "the day when a user's password last changed",
  'Days since 1970, or a date such as `2030-01-31`. 0 forces a change at the next login.',
);
export const set_mindays = setter(
  'mindays',
  'the fewest days between changes of a password',
  'The number of days. 0 allows a change at any time.',
);
export const set_maxdays = setter(
  'maxdays',
  'the most days for which a password is valid',
  'The number of days. -1 removes the limit.',
);
export const set_inactdays = setter(
  'inactdays',
  'for how many days an expired password still lets a user log in to change it',
  'The number of days. -1 removes the limit.',
);
export const set_warndays = setter(
  'warndays',
  'how long before a password expires its user is warned',
  'The number of days before the expiry.',
);
export const set_expire = setter(
  'expire',
  'the day when an account expires',
  'Days since 1970, or a date such as `2030-01-31`. -1 means never.',
);
