import { noEffect, unsupported as root } from '@brine/common/registry/bind-arguments.ts';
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
import { accountId, accountName as name } from '../host/accounts/parameters.ts';
import { commaList, off, unlessBlank } from '../host/parameters.ts';
import { action, succeeded } from './succeeded.ts';

export const traits: FunctionTraits = { editsFiles: true };

export const info = defineFunction({
  summary: "A group's id and members; empty if there is no such group.",
  args: { name: scalarText, root },
  effect: 'reads-host',
  async run(args) {
    const group = await findGroup(args.name);
    return group ? describeGroup(group) : new Dict();
  },
});

export const getent = defineFunction({
  summary: '`group.info` for every group.',
  args: { refresh: noEffect, root },
  effect: 'reads-host',
  run: async () => (await allGroups()).map(describeGroup),
});

export const add = action(
  'Add a group.',
  { name, gid: unlessBlank(accountId), system: off, root, non_unique: off },
  (args) => addGroup(args.name, args),
);

const remove = action('Remove a group.', { name, root }, (args) => deleteGroup(args.name));
export { remove as delete };

export const chgid = action(
  "Change a group's id.",
  { name, gid: accountId, root, non_unique: off },
  (args) => setGroupId(args.name, args),
);

export const adduser = action('Add a user to a group.', { name, username: name, root }, (args) =>
  addMember(args.name, args.username),
);

export const deluser = defineFunction({
  summary: 'Take a user out of a group.',
  args: { name, username: name, root },
  effect: 'changes-host',
  async run(args, context) {
    const isMember = (await findGroup(args.name))?.members.includes(args.username);
    return !isMember || succeeded(context, removeMember(args.name, args.username));
  },
});

export const members = action(
  "Replace a group's members.",
  { name, members_list: unlessBlank(commaList(name)), root },
  (args) => setMembers(args.name, args.members_list ?? []),
);
