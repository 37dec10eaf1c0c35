import type * as z from 'zod';
import { noEffect, unsupported as root } from '@brine/common/registry/bind-arguments.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import {
  defineFunction,
  type FunctionDefinition,
  type FunctionTraits,
} from '../define/define-function.ts';
import { allUsers, findGroup, findUser } from '../host/accounts/lookup.ts';
import {
  accountField,
  accountId,
  accountName as name,
  groupReference,
} from '../host/accounts/parameters.ts';
import {
  addUser,
  deleteUser,
  describeUser,
  editUser,
  groupNamesOf,
  newUserParameters,
  requireUser,
  setGroups,
  type UserEdit,
} from '../host/accounts/users.ts';
import { commaList, off, unlessBlank } from '../host/parameters.ts';
import { action, succeeded } from './succeeded.ts';

export const traits: FunctionTraits = { editsFiles: true };

export const info = defineFunction({
  summary: "A user's ids, groups, home, shell and contact fields; empty if there is no such user.",
  args: { name: scalarText, root },
  effect: 'reads-host',
  async run(args) {
    const user = await findUser(args.name);
    return user ? describeUser(user) : new Dict();
  },
});

export const getent = defineFunction({
  summary: '`user.info` for every user.',
  args: { refresh: noEffect, root },
  effect: 'reads-host',
  async run() {
    const described = [];
    for (const user of await allUsers()) described.push(await describeUser(user));
    return described;
  },
});

export const list_users = defineFunction({
  summary: 'The names of all users.',
  args: { root },
  effect: 'reads-host',
  run: async () => (await allUsers()).map((user) => user.name).sort(compareText),
});

export const list_groups = defineFunction({
  summary: "The names of a user's groups.",
  args: { name: scalarText },
  effect: 'reads-host',
  async run(args) {
    const user = await findUser(args.name);
    return user ? groupNamesOf(user) : [];
  },
});

export const primary_group = defineFunction({
  summary: "The name of a user's primary group.",
  args: { name: scalarText },
  effect: 'reads-host',
  async run(args) {
    const { gid } = await requireUser(args.name);
    return (await findGroup(gid))?.name ?? String(gid);
  },
});

export const add = action('Add a user.', { ...newUserParameters, root }, (args) => addUser(args));

const remove = action(
  'Remove a user, and with `remove` their home and mail.',
  { name, remove: off, force: off, root },
  (args) => deleteUser(args.name, args.remove, args.force),
);
export { remove as delete };

function setter<Field extends keyof UserEdit>(
  field: Field,
  schema: z.ZodType<UserEdit[Field]>,
): FunctionDefinition {
  return defineFunction({
    summary: `Change a user's \`${field}\`.`,
    args: { name, [field]: schema, root },
    effect: 'changes-host',
    run: async (args, context) =>
      succeeded(context, editUser(await requireUser(args.name), { [field]: args[field] })),
  });
}

export const chuid = setter('uid', accountId);
export const chgid = setter('gid', groupReference);
export const chshell = setter('shell', accountField);
export const chfullname = setter('fullname', accountField);
export const chroomnumber = setter('roomnumber', accountField);
export const chworkphone = setter('workphone', accountField);
export const chhomephone = setter('homephone', accountField);
export const chother = setter('other', accountField);

export const chhome = defineFunction({
  summary: "Change a user's home, and with `persist` move what is in it.",
  args: { name, home: accountField, persist: off, root },
  effect: 'changes-host',
  run: async ({ home, persist: moveHome, ...args }, context) =>
    succeeded(context, editUser(await requireUser(args.name), { home, moveHome })),
});

export const chgroups = defineFunction({
  summary: "Replace a user's other groups, or with `append` add to them.",
  args: { name, groups: unlessBlank(commaList(name)), append: off, root },
  effect: 'changes-host',
  run: async ({ groups = [], append, ...args }, context) =>
    succeeded(context, setGroups(await requireUser(args.name), groups, append)),
});

export const rename = defineFunction({
  summary: "Change a user's name.",
  args: { name, new_name: name, root },
  effect: 'changes-host',
  run: async (args, context) =>
    succeeded(context, editUser(await requireUser(args.name), { name: args.new_name })),
});
