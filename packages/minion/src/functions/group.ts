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
import { succeeded } from './succeeded.ts';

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

export const add = defineFunction({
  summary: 'Add a group.',
  args: { name, gid: unlessBlank(accountId), system: off, root, non_unique: off },
  effect: 'changes-host',
  run: (args, context) => succeeded(context, addGroup(args.name, args)),
});

const remove = defineFunction({
  summary: 'Remove a group.',
  args: { name, root },
  effect: 'changes-host',
  run: (args, context) => succeeded(context, deleteGroup(args.name)),
});
export { remove as delete };

export const chgid = defineFunction({
  summary: "Change a group's id.",
  args: { name, gid: accountId, root, non_unique: off },
  effect: 'changes-host',
  run: (args, context) => succeeded(context, setGroupId(args.name, args)),
});

export const adduser = defineFunction({
  summary: 'Add a user to a group.',
  args: { name, username: name, root },
  effect: 'changes-host',
  run: (args, context) => succeeded(context, addMember(args.name, args.username)),
});

export const deluser = defineFunction({
  summary: 'Take a user out of a group.',
  args: { name, username: name, root },
  effect: 'changes-host',
  async run(args, context) {
    const isMember = (await findGroup(args.name))?.members.includes(args.username);
    return !isMember || succeeded(context, removeMember(args.name, args.username));
  },
});

export const members = defineFunction({
  summary: "Replace a group's members.",
  args: { name, members_list: unlessBlank(commaList(name)), root },
  effect: 'changes-host',
  run: (args, context) => succeeded(context, setMembers(args.name, args.members_list ?? [])),
});
