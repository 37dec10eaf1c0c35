import * as z from 'zod';
import { noEffect, unsupported as root } from '@brine/common/registry/bind-arguments.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import {
  defineFunction,
  type FunctionDefinition,
  type FunctionTraits,
} from '../define/define-function.ts';
import { accountName as name, days } from '../host/accounts/parameters.ts';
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

export const traits: FunctionTraits = { editsFiles: true };

export const info = defineFunction({
  summary: "A user's password hash and ageing. Every field is empty if there is no such user.",
  args: { name: scalarText, root },
  effect: 'reads-host',
  async run(args) {
    const shadow = await findShadow(args.name);
    const fields = ['name', 'passwd', ...AGEING.map(({ field }) => field)];
    return shadow ? dict(shadow) : new Dict(fields.map((field) => [field, '']));
  },
});

export const list_users = defineFunction({
  summary: 'The names of the users that have a shadow entry.',
  args: { root },
  effect: 'reads-host',
  run: async () => (await shadowDatabase.rows()).map(([user = '']) => user).sort(compareText),
});

export const default_hash = defineFunction({
  summary: 'What stands in place of a hash until a password is set.',
  args: {},
  effect: 'pure',
  run: () => '!',
});

export const gen_password = defineFunction({
  summary: 'The hash of a password, for `user.present` or `shadow.set_password`.',
  args: {
    password: scalarText,
    crypt_salt: scalarText.optional(),
    algorithm: z.enum(['md5', 'sha256', 'sha512']).optional(),
  },
  effect: 'pure',
  unsteady: true,
  run: (args) => hashPassword(args.password, args.algorithm, args.crypt_salt),
});

export const set_password = action(
  "Set a user's password hash.",
  { name, password: scalarText, use_usermod: noEffect, root },
  (args) => setHash(args.name, args.password),
);

const onUser = (summary: string, act: (user: string) => Promise<void>): FunctionDefinition =>
  action(summary, { name, root }, (args) => act(args.name));

export const del_password = onUser("Empty a user's password.", (user) => setHash(user, ''));
export const lock_password = onUser("Lock a user's password.", (user) => setLocked(user, true));
export const unlock_password = onUser("Unlock a user's password.", (user) =>
  setLocked(user, false),
);

const setter = (argument: keyof Ageing, meaning: string): FunctionDefinition =>
  action(`Set ${meaning}.`, { name, [argument]: days, root }, (args) =>
    setAgeing(args.name, { [argument]: args[argument] }),
  );

export const set_date = setter('date', "the day when a user's password last changed");
export const set_mindays = setter('mindays', 'the fewest days between changes of a password');
export const set_maxdays = setter('maxdays', 'the most days that a password lasts');
export const set_inactdays = setter('inactdays', 'how many days an expired password still works');
export const set_warndays = setter('warndays', 'how many days before its end a password warns');
export const set_expire = setter('expire', 'the day when an account expires');
