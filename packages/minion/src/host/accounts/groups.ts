import { dict, type Dict } from '@brine/common/values/value.ts';
import { flagsFor } from '../flags.ts';
import { runAccountProgram } from './account-program.ts';
import type { Group } from './lookup.ts';

export interface GroupSettings {
  readonly gid?: number;
  readonly system?: boolean;
  readonly non_unique?: boolean;
}

/** A group as `group.info` gives it. */
export function describeGroup({ name, passwd, gid, members }: Group): Dict {
  return dict({ name, passwd, gid, members: [...members] });
}

const idFlags = ({ gid, non_unique }: GroupSettings): string[] =>
  flagsFor({ '-g': gid, '-o': non_unique && gid !== undefined });

export const addGroup = (name: string, settings: GroupSettings): Promise<void> =>
  runAccountProgram(
    'groupadd',
    [...idFlags(settings), ...flagsFor({ '-r': settings.system })],
    name,
  );

export const setGroupId = (name: string, settings: GroupSettings): Promise<void> =>
  runAccountProgram('groupmod', idFlags(settings), name);

export const deleteGroup = (name: string): Promise<void> => runAccountProgram('groupdel', [], name);

export const addMember = (name: string, user: string): Promise<void> =>
  runAccountProgram('gpasswd', ['-a', user], name);

export const removeMember = (name: string, user: string): Promise<void> =>
  runAccountProgram('gpasswd', ['-d', user], name);

export const setMembers = (name: string, users: readonly string[]): Promise<void> =>
  runAccountProgram('gpasswd', ['-M', users.join(',')], name);
