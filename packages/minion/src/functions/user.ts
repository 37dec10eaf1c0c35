import type * as z from 'zod';
import { noEffect, unsupported as root } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { takes } from '@brine/common/values/schema-types.ts';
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
  accountName,
  groupReference,
  localAdd,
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

export const moduleDoc: ModuleDoc = {
  summary:
    "Inspect and change local user accounts. A function that changes an account returns True, or False with the reason in the minion's log.",
  example: `
brine '*' user.info root
brine '*' user.chshell deploy /bin/bash`,
  guide: 'accounts.md#users-and-groups',
};

export const traits: FunctionTraits = { editsFiles: true };

const name = accountName.describe('The login name of the user to change.');
const lookedUp = scalarText.describe('The login name of the user to look up.');

export const info = defineFunction({
  summary:
    "Return a user's ids, groups, home, shell and contact details, or an empty mapping if there is no such user.",
  args: { name: lookedUp, root },
  effect: 'reads-host',
  async run(args) {
    const user = await findUser(args.name);
    return user ? describeUser(user) : new Dict();
  },
});

export const getent = defineFunction({
  summary: 'Return what `user.info` does, for every user.',
  args: { refresh: noEffect, root },
  effect: 'reads-host',
  async run() {
    const described = [];
    for (const user of await allUsers()) described.push(await describeUser(user));
    return described;
  },
});

export const list_users = defineFunction({
  summary: 'List the names of all users.',
  args: { root },
  effect: 'reads-host',
  run: async () => (await allUsers()).map((user) => user.name).sort(compareText),
});

export const list_groups = defineFunction({
  summary: "List the names of a user's groups, including the primary one.",
  args: { name: lookedUp },
  effect: 'reads-host',
  async run(args) {
    const user = await findUser(args.name);
    return user ? groupNamesOf(user) : [];
  },
});

export const primary_group = defineFunction({
  summary: "Return the name of a user's primary group.",
  args: { name: lookedUp },
  effect: 'reads-host',
  async run(args) {
    const { gid } = await requireUser(args.name);
    return (await findGroup(gid))?.name ?? String(gid);
  },
});

export const add = action('Add a user.', { ...newUserParameters, root, local: localAdd }, (args) =>
  addUser(args),
);

const remove = action(
  'Remove a user account.',
  {
    name: name.describe('The login name of the user to remove.'),
    remove: off.describe("Also remove the user's home folder and mail spool."),
    force: off.describe(
      'Remove the account even if the user is logged in or has running processes.',
    ),
    root,
    local: noEffect,
  },
  (args) => deleteUser(args.name, args.remove, args.force),
);
export { remove as delete };

function setter<Field extends keyof UserEdit>(
  field: Field,
  what: string,
  schema: z.ZodType<UserEdit[Field]>,
): FunctionDefinition {
  return defineFunction({
    summary: `Change a user's ${what}.`,
    args: { name, [field]: schema, root },
    effect: 'changes-host',
    run: async (args, context) =>
      succeeded(context, editUser(await requireUser(args.name), { [field]: args[field] })),
  });
}

const gecosPart = accountField.describe(
  'The new text for this part of the GECOS field in `/etc/passwd`. It cannot hold a comma.',
);

export const chuid = setter(
  'uid',
  'numeric id',
  accountId.describe('The new id, which no other user may have.'),
);
export const chgid = setter(
  'gid',
  'primary group',
  groupReference.describe('The name or id of an existing group.'),
);
export const chshell = setter(
  'shell',
  'login shell',
  accountField.describe('The path of the new shell, such as `/bin/bash`.'),
);
export const chfullname = setter('fullname', 'full name', gecosPart);
export const chroomnumber = setter('roomnumber', 'room number', gecosPart);
export const chworkphone = setter('workphone', 'work telephone number', gecosPart);
export const chhomephone = setter('homephone', 'home telephone number', gecosPart);
export const chother = setter(
  'other',
  'other details, the last part of the GECOS field',
  accountField.describe('The new text, which may hold commas.'),
);

export const chhome = defineFunction({
  summary: "Change a user's home folder.",
  args: {
    name,
    home: accountField.describe('The path of the new home.'),
    persist: off.describe("Move the old folder there. Otherwise only the account's entry changes."),
    root,
  },
  effect: 'changes-host',
  run: async ({ home, persist: moveHome, ...args }, context) =>
    succeeded(context, editUser(await requireUser(args.name), { home, moveHome })),
});

export const chgroups = defineFunction({
  summary: 'Set the groups that a user belongs to besides the primary one.',
  args: {
    name,
    groups: takes(
      'list, or text with commas',
      unlessBlank(commaList(accountName)).describe(
        'The groups, which must exist. Without it, the user leaves all but the primary group.',
      ),
    ),
    append: off.describe("Add these groups, and keep the user's others."),
    root,
  },
  effect: 'changes-host',
  run: async ({ groups = [], append, ...args }, context) =>
    succeeded(context, setGroups(await requireUser(args.name), groups, append)),
});

export const rename = defineFunction({
  summary: "Change a user's login name.",
  args: {
    name,
    new_name: accountName.describe('The new login name. The home folder keeps its path.'),
    root,
  },
  differences: ['It returns True when it succeeds. Salt returns False.'],
  effect: 'changes-host',
  run: async (args, context) =>
    succeeded(context, editUser(await requireUser(args.name), { name: args.new_name })),
});
