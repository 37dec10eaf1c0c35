import { BrineError, failureOf } from '@brine/common/errors/error.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { str } from '@brine/common/values/repr.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { flag } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import {
  change,
  defineState,
  failed,
  unchanged,
  type Applied,
  type Plan,
} from '../define/define-state.ts';
import {
  addGroup,
  addMember,
  deleteGroup,
  describeGroup,
  removeMember,
  setGroupId,
  setMembers,
} from '../host/accounts/groups.ts';
import { findGroup, type Group } from '../host/accounts/lookup.ts';
import { accountId, accountName, localAdd, localRemoval } from '../host/accounts/parameters.ts';
import { commaList, unlessBlank } from '../host/parameters.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Local groups and their members.',
  example: `
developers:
  group.present:
    - gid: 2000
    - addusers: [deploy]`,
  guide: 'accounts.md#users-and-groups',
};

const users = takes('list, or text with commas', unlessBlank(commaList(accountName)));
const presentArgs = {
  name: accountName.describe('The name of the group to keep.'),
  gid: unlessBlank(accountId).describe(
    "The group's numeric id. Without it, `groupadd` picks one for a new group.",
  ),
  system: flag
    .default(false)
    .describe('Create a new group as a system group, with an id from the system range.'),
  addusers: users.describe('Users who must be members. Other members stay.'),
  delusers: users.describe('Users who must not be members.'),
  members: users.describe(
    'The complete list of members; any others are removed. It cannot be combined with `addusers` or `delusers`.',
  ),
  non_unique: flag.default(false).describe('Allow a `gid` that another group already has.'),
  local: localAdd,
};
type Wanted = Arguments<typeof presentArgs>;
type Differences = Pick<Wanted, 'gid' | 'members' | 'addusers' | 'delusers'>;

function differences(group: Group, { gid, members, addusers, delusers }: Wanted): Differences {
  const unlessEmpty = (names?: string[]): string[] | undefined =>
    names?.length ? names : undefined;
  const isMember = (user: string): boolean => group.members.includes(user);
  const same = members?.every(isMember) && group.members.every((user) => members.includes(user));
  return {
    gid: gid === group.gid ? undefined : gid,
    members: same ? undefined : members,
    addusers: unlessEmpty(addusers?.filter((user) => !isMember(user))),
    delusers: unlessEmpty(delusers?.filter(isMember)),
  };
}

/** Makes every change that can be made. Gives the group as it then is, and what failed. */
async function correct(wanted: Wanted): Promise<{ group: Group; faults: string; left: Dict }> {
  const { name } = wanted;
  const current = async (): Promise<Group> => {
    const group = await findGroup(name);
    if (!group) throw new BrineError(`Group ${name} has disappeared`);
    return group;
  };
  const { gid, members, addusers = [], delusers = [] } = differences(await current(), wanted);
  const faults = [];
  if (gid !== undefined) faults.push(await failureOf(setGroupId(name, wanted)));
  if (members) faults.push(await failureOf(setMembers(name, members)));
  for (const user of addusers) faults.push(await failureOf(addMember(name, user)));
  for (const user of delusers) faults.push(await failureOf(removeMember(name, user)));
  const group = await current();
  return {
    group,
    faults: faults.filter(Boolean).join('\n'),
    left: dict(differences(group, wanted)),
  };
}

function partly(left: Dict, comment: string): Applied {
  return { result: false, changes: dict({ Failed: left }), comment };
}

function planNew(wanted: Wanted): Plan {
  const { name, gid, non_unique } = wanted;
  const comments = { would: `Group ${name} set to be added`, did: `New group ${name} created` };
  return change(new Dict(), comments, async () => {
    const holder = gid === undefined || non_unique ? undefined : await findGroup(gid, wanted.local);
    if (holder) {
      throw new BrineError(
        `Group ${name} is not present but gid ${gid} is already taken by group ${holder.name}`,
      );
    }
    const fault = await failureOf(addGroup(name, wanted));
    if (fault) throw new BrineError(`Failed to create new group ${name}: ${fault}`);
    const { group, faults, left } = await correct(wanted);
    if (left.size === 0) return { changes: describeGroup(group) };
    return partly(
      left,
      `Group ${name} has been created but, some changes could not be applied\n${faults}`,
    );
  });
}

export const present = defineState({
  summary: 'Keep a group, and optionally its id and members.',
  args: presentArgs,
  differences: ['Member options that conflict fail the state. In Salt the result is None.'],
  async plan(wanted) {
    const { name, members, addusers, delusers } = wanted;
    if (members && (addusers?.length || delusers?.length)) {
      return failed(
        'Error: Conflicting options "members" with "addusers" and/or "delusers" can not be used together. ',
      );
    }
    if (addusers?.some((user) => delusers?.includes(user))) {
      return failed('Error. Same user(s) can not be added and deleted simultaneously');
    }
    const group = await findGroup(name, wanted.local);
    if (!group) return planNew(wanted);
    const pending = dict(differences(group, wanted));
    if (pending.size === 0) return unchanged(`Group ${name} is present and up to date`);
    const lines = Array.from(pending, ([key, value]) => `${str(key)}: ${str(value)}\n`);
    const comment = `The following group attributes are set to be changed:\n${lines.join('')}`;
    return change(new Dict(), { would: comment, did: comment }, async () => {
      const { faults, left } = await correct(wanted);
      if (left.size === 0) return { changes: dict({ Final: 'All changes applied successfully' }) };
      return partly(left, `${comment}Some changes could not be applied\n${faults}`);
    });
  },
});

export const absent = defineState({
  summary: 'Keep a group off the host.',
  args: { name: accountName.describe('The name of the group to remove.'), local: localRemoval },
  async plan({ name, local }) {
    if (!(await findGroup(name, local))) return unchanged('Group not present');
    const comments = { would: `Group ${name} is set for removal`, did: `Removed group ${name}` };
    return change(new Dict(), comments, async () => {
      const fault = await failureOf(deleteGroup(name, local));
      if (fault) throw new BrineError(`Failed to remove group ${name}: ${fault}`);
      return { changes: new Dict([[name, '']]) };
    });
  },
});
