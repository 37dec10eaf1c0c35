import { BrineError } from '@brine/common/errors/error.ts';
import { noEffect, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { flag } from '@brine/common/values/schemas.ts';
import { dict, type Dict } from '@brine/common/values/value.ts';
import { makeFolders } from '../files/folders.ts';
import { isFolder } from '../files/status.ts';
import { flagsFor } from '../flags.ts';
import { commaList, triState, unlessBlank } from '../parameters.ts';
import { checked, tryProgram } from '../program.ts';
import { OUTSIDE_JOB, runAccountProgram } from './account-program.ts';
import { findGroup, findUser, groupsOf, type User } from './lookup.ts';
import { accountField, accountId, accountName, groupReference } from './parameters.ts';

export const GECOS_FIELDS = ['fullname', 'roomnumber', 'workphone', 'homephone', 'other'] as const;
export type Gecos = Partial<Record<(typeof GECOS_FIELDS)[number], string>>;

/** In the order of `user.add`. */
export const newUserParameters = {
  name: accountName.describe("The user's login name."),
  uid: unlessBlank(accountId).describe(
    "The user's numeric id. Without it, `useradd` picks one for a new user.",
  ),
  gid: unlessBlank(groupReference).describe(
    "The user's primary group, by name or id. The group must exist.",
  ),
  groups: takes(
    'list, or text with commas',
    unlessBlank(commaList(accountName)).describe(
      'The other groups that the user belongs to. They must exist.',
    ),
  ),
  home: unlessBlank(accountField).describe(
    "The path of the user's home folder. Without it, a new user gets the default of `useradd`.",
  ),
  shell: unlessBlank(accountField).describe(
    'The login shell, such as `/bin/bash`. Without it, a new user gets the default of `useradd`.',
  ),
  unique: flag
    .default(true)
    .describe('With False, `uid` may be one that another user already has.'),
  system: flag
    .default(false)
    .describe('Create a new user as a system account, with an id from the system range.'),
  fullname: accountField
    .optional()
    .describe(
      "The person's full name: the first part of the GECOS field in `/etc/passwd`. It cannot hold a comma.",
    ),
  roomnumber: accountField
    .optional()
    .describe('The room number in the GECOS field. It cannot hold a comma.'),
  workphone: accountField
    .optional()
    .describe('The work telephone number in the GECOS field. It cannot hold a comma.'),
  homephone: accountField
    .optional()
    .describe('The home telephone number in the GECOS field. It cannot hold a comma.'),
  other: accountField.optional().describe('The rest of the GECOS field, which may hold commas.'),
  createhome: flag.default(true).describe('Create the home folder if it is missing.'),
  loginclass: noEffect,
  nologinit: flag
    .default(false)
    .describe('Do not add a new user to the `lastlog` and `faillog` databases.'),
  usergroup: triState.describe(
    "Without `gid`, True makes a group with the user's name the primary group, and False creates no such group. Otherwise the default of `useradd` applies.",
  ),
};
export type NewUser = Arguments<typeof newUserParameters> & { readonly local?: boolean };

export interface UserEdit extends Gecos {
  readonly name?: string;
  readonly uid?: number;
  readonly gid?: number | string;
  readonly home?: string;
  readonly moveHome?: boolean;
  readonly shell?: string;
}

export function gecosOf({ gecos }: Pick<User, 'gecos'>): Required<Gecos> {
  const [fullname = '', roomnumber = '', workphone = '', homephone = '', ...other] =
    gecos.split(',');
  return { fullname, roomnumber, workphone, homephone, other: other.join(',') };
}

/** The GECOS text `old`, with the fields of `given` replaced. */
export function joinGecos(given: Gecos, old = ''): string {
  const current = gecosOf({ gecos: old });
  const parts = GECOS_FIELDS.map((field) => given[field] ?? current[field]);
  const split = parts.slice(0, -1).find((part) => part.includes(','));
  if (split !== undefined) throw new BrineError(`Unsupported char ',' in ${split}`);
  return parts.join(',').replace(/,+$/, '');
}

export async function groupNamesOf(user: User): Promise<string[]> {
  return (await groupsOf(user)).map(({ name }) => name);
}

/** A user as `user.info` gives them. */
export async function describeUser(user: User): Promise<Dict> {
  const { gid, home, name, passwd, shell, uid } = user;
  const groups = await groupNamesOf(user);
  return dict({ gid, groups, home, name, passwd, shell, uid, ...gecosOf(user) });
}

export async function requireUser(name: string): Promise<User> {
  const user = await findUser(name);
  if (!user) throw new BrineError(`User '${name}' does not exist`);
  return user;
}

export async function setGroups(
  user: User,
  groups: readonly string[],
  append = false,
): Promise<void> {
  const current = await groupNamesOf(user);
  if (current.join() === [...new Set(groups)].sort().join()) return;
  await runAccountProgram('usermod', flagsFor({ '-a': append, '-G': groups.join(',') }), user.name);
}

async function runUseradd(user: NewUser): Promise<void> {
  const { name, groups = [], usergroup } = user;
  // `useradd` refuses to make a group that is already there.
  const joinsOwnGroup = (usergroup || groups.includes(name)) && (await findGroup(name));
  const gid = user.gid ?? (joinsOwnGroup ? name : undefined);
  const flags = flagsFor({
    '-s': user.shell,
    '-u': user.uid,
    '-g': gid,
    '-U': usergroup && gid === undefined,
    '-N': usergroup === false,
    [user.createhome ? '-m' : '-M']: true,
    '-l': user.nologinit,
    '-d': user.home,
    '-o': !user.unique && user.uid !== undefined,
    '-r': user.system,
    '-c': joinGecos(user) || undefined,
  });
  await runAccountProgram('useradd', flags, name);
}

/** For a name that a directory has too, which `useradd` refuses. */
async function runLuseradd(user: NewUser): Promise<void> {
  const { name, uid, unique } = user;
  const group = user.gid === undefined ? undefined : await findGroup(user.gid, true);
  // `luseradd` would create it, with an id of its own choice.
  if (user.gid !== undefined && !group)
    throw new BrineError(`The group ${user.gid} is not in /etc/group`);
  const flags = flagsFor({
    '-s': user.shell,
    '-u': unique ? uid : undefined,
    '-g': group?.name,
    '-n': user.usergroup === false,
    '-M': !user.createhome || !unique,
    '-d': user.home,
    '-r': user.system,
    '-c': joinGecos(user),
  });
  await runAccountProgram('luseradd', flags, name);
  if (!unique) await editUser(await requireUser(name), { uid }, false);
  // `luseradd` makes no home for a system account.
  const added = await requireUser(name);
  if (user.createhome && !isFolder(added.home))
    makeFolders(added.home, { uid: added.uid, gid: added.gid, mode: 0o755 });
}

export async function addUser(user: NewUser): Promise<void> {
  const { name, groups = [] } = user;
  await (user.local ? runLuseradd(user) : runUseradd(user));
  if (groups.length > 0) await setGroups(await requireUser(name), groups);
}

export async function editUser(user: User, edit: UserEdit, unique = true): Promise<void> {
  const editsGecos = GECOS_FIELDS.some((field) => edit[field] !== undefined);
  const flags = flagsFor({
    '-l': edit.name,
    '-u': edit.uid,
    '-o': !unique && edit.uid !== undefined,
    '-g': edit.gid,
    '-d': edit.home,
    '-m': edit.moveHome,
    '-s': edit.shell,
    '-c': editsGecos && joinGecos(edit, user.gecos),
  });
  if (flags.length > 0) await runAccountProgram('usermod', flags, user.name);
}

export async function deleteUser(name: string, purge: boolean, force: boolean): Promise<void> {
  const argv = ['userdel', ...flagsFor({ '-r': purge, '-f': force }), '--', name];
  const output = await tryProgram(OUTSIDE_JOB, argv);
  // Some versions of `userdel` exit with 12 merely because the user has no mail spool.
  checked(argv, output, /^[^\n]*\/mail\/[^\n]*$/.test(output.stderr) ? [12] : []);
}
