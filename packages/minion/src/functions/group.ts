import { noEffect, unsupported as root } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { defineFunction, type FunctionTraits } from '../define/define-function.ts';
import {
  addGroup,
  addMember,
  deleteGroup,
  describeGroup,
  removeMember,
  setGroupId,
  setMembers,
} from '../host/accounts/groups.ts';
import { allGroups, findGroup } from '../host/accounts/lookup.ts';
import { accountId, accountName, localAdd, localRemoval } from '../host/accounts/parameters.ts';
import { commaList, off, unlessBlank } from '../host/parameters.ts';
import { action, succeeded } from './succeeded.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    "Inspect and change local groups. A function that changes a group returns True, or False with the reason in the minion's log.",
  example: `
brine '*' group.info adm
brine '*' group.adduser adm deploy`,
  guide: 'accounts.md#users-and-groups',
};

export const traits: FunctionTraits = { editsFiles: true };

const name = accountName.describe('The name of the group to change.');
const non_unique = off.describe('Allow a `gid` that another group already has.');

export const info = defineFunction({
  summary: "Return a group's id and members, or an empty mapping if there is no such group.",
  args: { name: scalarText.describe('The name of the group to look up.'), root },
  effect: 'reads-host',
  async run(args) {
    const group = await findGroup(args.name);
    return group ? describeGroup(group) : new Dict();
  },
});

export const getent = defineFunction({
  summary: 'Return the id and members of every group.',
  args: { refresh: noEffect, root },
  effect: 'reads-host',
  run: async () => (await allGroups()).map(describeGroup),
});

export const add = action(
  'Add a group.',
  {
    name: name.describe('The name of the new group.'),
    gid: unlessBlank(accountId).describe('Its numeric id. Without it, `groupadd` picks one.'),
    system: off.describe('Create a system group, with an id from the system range.'),
    root,
    non_unique,
    local: localAdd,
  },
  (args) => addGroup(args.name, args),
);

const remove = action(
  'Remove a group.',
  { name: name.describe('The name of the group to remove.'), root, local: localRemoval },
  (args) => deleteGroup(args.name, args.local),
);
export { remove as delete };

export const chgid = action(
  "Change a group's id.",
  {
    name,
    gid: accountId.describe('The new numeric id. Files keep the old one.'),
    root,
    non_unique,
  },
  (args) => setGroupId(args.name, args),
);

export const adduser = action(
  'Add a user to a group.',
  { name, username: accountName.describe('The user who joins the group.'), root },
  (args) => addMember(args.name, args.username),
);

export const deluser = defineFunction({
  summary: 'Take a user out of a group.',
  args: {
    name,
    username: accountName.describe(
      'The user who leaves the group. It is no error if they are not a member.',
    ),
    root,
  },
  effect: 'changes-host',
  async run(args, context) {
    const isMember = (await findGroup(args.name))?.members.includes(args.username);
    return !isMember || succeeded(context, removeMember(args.name, args.username));
  },
});

export const members = action(
  "Replace a group's members.",
  {
    name,
    members_list: takes(
      'list, or text with commas',
      unlessBlank(commaList(accountName)).describe(
        'The complete list of members. Without it, the group is emptied.',
      ),
    ),
    root,
  },
  (args) => setMembers(args.name, args.members_list ?? []),
);
