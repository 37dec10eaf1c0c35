import { dict, type Dict } from '@brine/common/values/value.ts';
import { flagsFor } from '../flags.ts';
import { runAccountProgram } from './account-program.ts';
import { findGroup, localUsers, type Group } from './lookup.ts';

export interface GroupSettings {
  readonly gid?: number;
  readonly system?: boolean;
  readonly non_unique?: boolean;
  readonly local?: boolean;
}

/** A group as `group.info` gives it. */
export function describeGroup({ name, passwd, gid, members }: Group): Dict {
  return dict({ name, passwd, gid, members: [...members] });
}

const idFlags = ({ gid, non_unique }: GroupSettings): string[] =>
  flagsFor({ '-g': gid, '-o': non_unique && gid !== undefined });

export async function addGroup(name: string, settings: GroupSettings): Promise<void> {
  const system = flagsFor({ '-r': settings.system });
  if (!settings.local)
    return runAccountProgram('groupadd', [...idFlags(settings), ...system], name);
  // `groupadd` refuses a name that a directory has, and `lgroupadd` an id that is taken.
  const gid = settings.non_unique ? undefined : settings.gid;
  await runAccountProgram('lgroupadd', [...flagsFor({ '-g': gid }), ...system], name);
  if (gid !== settings.gid) await setGroupId(name, settings);
}

export const setGroupId = (name: string, settings: GroupSettings): Promise<void> =>
  runAccountProgram('groupmod', idFlags(settings), name);

/** With `local`, it may be the primary group of a directory's user, which `groupdel` would refuse. */
export async function deleteGroup(name: string, local = false): Promise<void> {
  const group = local ? await findGroup(name, true) : undefined;
  const isFree = group && !localUsers().some(({ gid }) => gid === group.gid);
  await runAccountProgram('groupdel', flagsFor({ '-f': isFree }), name);
}

export const addMember = (name: string, user: string): Promise<void> =>
  runAccountProgram('gpasswd', ['-a', user], name);

export const removeMember = (name: string, user: string): Promise<void> =>
  runAccountProgram('gpasswd', ['-d', user], name);

export const setMembers = (name: string, users: readonly string[]): Promise<void> =>
  runAccountProgram('gpasswd', ['-M', users.join(',')], name);
