import { readFileSync } from 'node:fs';
import { unlessMissing } from '@brine/common/errors/error.ts';
import { runProcess } from '@brine/common/process/run.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { AccountDatabase, type Row } from './database.ts';

export interface User {
  readonly name: string;
  readonly passwd: string;
  readonly uid: number;
  readonly gid: number;
  readonly gecos: string;
  readonly home: string;
  readonly shell: string;
}

export interface Group {
  readonly name: string;
  readonly passwd: string;
  readonly gid: number;
  readonly members: readonly string[];
}

const users = new AccountDatabase('passwd');
const groups = new AccountDatabase('group');

function toUser([name = '', passwd = '', uid, gid, gecos = '', home = '', shell = '']: Row): User {
  return { name, passwd, uid: Number(uid), gid: Number(gid), gecos, home, shell };
}

function toGroup([name = '', passwd = '', gid, members = '']: Row): Group {
  return { name, passwd, gid: Number(gid), members: members.split(',').filter(Boolean) };
}

/** Looks up by name if `key` is a string, and by uid if it is a number. */
export async function findUser(key: string | number, onlyLocal = false): Promise<User | undefined> {
  const row = await users.find(key, onlyLocal);
  return row && toUser(row);
}

/** Looks up by name if `key` is a string, and by gid if it is a number. */
export async function findGroup(
  key: string | number,
  onlyLocal = false,
): Promise<Group | undefined> {
  const row = await groups.find(key, onlyLocal);
  return row && toGroup(row);
}

export async function allUsers(): Promise<User[]> {
  return (await users.rows()).map(toUser);
}

export const localUsers = (): User[] => users.localRows().map(toUser);

export async function allGroups(): Promise<Group[]> {
  return (await groups.rows()).map(toGroup);
}

/** The account that this process runs as. A container's may have no entry. */
export function currentUser(): Promise<User | undefined> {
  return findUser(process.geteuid?.() ?? 0);
}

/** Whether a directory, such as LDAP, may put users in groups. */
function hasDirectory(): boolean {
  const config = unlessMissing(() => readFileSync('/etc/nsswitch.conf', 'utf8')) ?? '';
  const sources = /^group:([^#\n]*)/m.exec(config)?.[1] ?? '';
  return sources.replace(/\[.*?\]|\b(files|systemd)\b/g, '').trim() !== '';
}

async function directoryGroupIds(name: string): Promise<number[]> {
  if (!hasDirectory()) return [];
  const { stdout } = await runProcess(['id', '-G', '--', name], { env: { PATH: '/usr/bin:/bin' } });
  return (stdout.toString().match(/\d+/g) ?? []).map(Number);
}

/** All of a user's groups, the primary one included, sorted by name. */
export async function groupsOf(user: User): Promise<Group[]> {
  const local = groups.localRows().map(toGroup);
  const listing = local.filter(({ members }) => members.includes(user.name));
  const found = new Map(listing.map((group) => [group.name, group]));
  for (const gid of [user.gid, ...(await directoryGroupIds(user.name))]) {
    const group = await findGroup(gid);
    if (group) found.set(group.name, group);
  }
  return [...found.values()].sort((a, b) => compareText(a.name, b.name));
}
