import { accessSync, constants, readdirSync, type Stats } from 'node:fs';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { linkEnd } from '@brine/common/files/atomic-write.ts';
import { expandPath } from '@brine/common/files/expand-path.ts';
import { flag, whole } from '@brine/common/values/schemas.ts';
import { dict, Float, integer, type Value } from '@brine/common/values/value.ts';
import { defineFunction, type FunctionDefinition } from '../../define/define-function.ts';
import { hashFile } from '../../host/files/digest.ts';
import { walk } from '../../host/files/folders.ts';
import { groupId, groupName, userId, userName } from '../../host/files/owner.ts';
import { account, anyPath, hashType } from '../../host/files/parameters.ts';
import {
  entryAt,
  isFile,
  isFolder,
  isLink,
  linkTarget,
  modeText,
  permissionsOf,
  statusOf,
  typeOf,
} from '../../host/files/status.ts';

function pathQuery(summary: string, answer: (path: string) => Value): FunctionDefinition {
  return defineFunction({
    summary,
    args: { path: anyPath },
    effect: 'reads-host',
    run: ({ path }) => answer(path),
  });
}

export const file_exists = pathQuery('Whether a path leads to a file.', isFile);
export const directory_exists = pathQuery('Whether a path leads to a folder.', isFolder);
export const is_link = pathQuery('Whether a path is a symbolic link.', isLink);
export const is_hardlink = pathQuery(
  'Whether a file has several names.',
  (path) => (entryAt(path)?.nlink ?? 0) > 1,
);
export const path_exists_glob = pathQuery(
  'Whether any path matches a glob.',
  (path) => expandPath(path).length > 0,
);

export const readdir = pathQuery('The names in a folder, with `.` and `..`.', (path) => {
  if (!isFolder(path)) throw new BrineError(`A valid directory was not specified: ${path}`);
  return ['.', '..', ...readdirSync(path)];
});

export const diskusage = pathQuery(
  'The bytes in a file, or in all the files under a folder.',
  (path) => {
    const paths = isFolder(path) ? Array.from(walk(path), (entry) => entry.path) : [path];
    const sizes = new Map(
      paths.map(statusOf).map((stats) => [stats?.ino, stats?.isFile() ? stats.size : 0]),
    );
    return [...sizes.values()].reduce((sum, size) => sum + size, 0);
  },
);

const seconds = (milliseconds: number): Float => new Float(milliseconds / 1000);

export const lstat = pathQuery("A path's own status, or nothing if it is missing.", (path) => {
  const stats = entryAt(path);
  if (!stats) return dict();
  return dict({
    st_atime: seconds(stats.atimeMs),
    st_ctime: seconds(stats.ctimeMs),
    st_gid: stats.gid,
    st_mode: stats.mode,
    st_mtime: seconds(stats.mtimeMs),
    st_nlink: stats.nlink,
    st_size: stats.size,
    st_uid: stats.uid,
  });
});

export const readlink = defineFunction({
  summary: 'The target of a symbolic link, or with canonicalize the end of its chain.',
  args: { path: anyPath, canonicalize: flag.default(false) },
  effect: 'reads-host',
  run({ path, canonicalize }) {
    const target = linkTarget(path);
    if (target === undefined) throw new BrineError(`A valid link was not specified: ${path}`);
    return canonicalize ? linkEnd(path) : target;
  },
});

const ACCESS = { f: constants.F_OK, r: constants.R_OK, w: constants.W_OK, x: constants.X_OK };

export const access = defineFunction({
  summary: 'Whether a path exists (f), or may be read (r), written (w) or run (x).',
  args: { path: anyPath, mode: z.enum(['f', 'r', 'w', 'x']) },
  effect: 'reads-host',
  run({ path, mode }) {
    try {
      accessSync(path, ACCESS[mode]);
      return true;
    } catch {
      return false;
    }
  },
});

function requireStatus(path: string, follow: boolean): Stats {
  const found = (follow ? statusOf(path) : undefined) ?? entryAt(path);
  if (!found) throw new BrineError(`Path not found: ${path}`);
  return found;
}

export const stats = defineFunction({
  summary: "A path's type, size, owner, mode and times, and with hash_type its sum.",
  args: { path: anyPath, hash_type: hashType.optional(), follow_symlinks: flag.default(true) },
  effect: 'reads-host',
  async run({ path, hash_type, follow_symlinks }) {
    const found = requireStatus(path, follow_symlinks);
    return dict({
      inode: integer(BigInt(found.ino)),
      uid: found.uid,
      gid: found.gid,
      group: await groupName(found.gid),
      user: await userName(found.uid),
      atime: seconds(found.atimeMs),
      mtime: seconds(found.mtimeMs),
      ctime: seconds(found.ctimeMs),
      size: found.size,
      mode: modeText(permissionsOf(found)),
      sum: hash_type && hashFile(path, hash_type),
      type: typeOf(found).name,
      target: linkEnd(path),
    });
  },
});

function statusQuery(
  summary: string,
  answer: (stats: Stats) => Value | Promise<Value>,
): FunctionDefinition {
  return defineFunction({
    summary,
    args: { path: anyPath, follow_symlinks: flag.default(true) },
    effect: 'reads-host',
    run: ({ path, follow_symlinks }) => answer(requireStatus(path, follow_symlinks)),
  });
}

export const get_mode = statusQuery("A path's mode, as `0644`.", (found) =>
  modeText(permissionsOf(found)),
);
export const get_uid = statusQuery("The id of a path's owner.", ({ uid }) => uid);
export const get_gid = statusQuery("The id of a path's group.", ({ gid }) => gid);
export const get_user = statusQuery("The name of a path's owner.", ({ uid }) => userName(uid));
export const get_group = statusQuery("The name of a path's group.", ({ gid }) => groupName(gid));

export const uid_to_user = defineFunction({
  summary: "A user's name, or the id itself if no user has it.",
  args: { uid: whole },
  effect: 'reads-host',
  run: ({ uid }) => userName(uid),
});

export const gid_to_group = defineFunction({
  summary: "A group's name, or the id itself if no group has it.",
  args: { gid: whole },
  effect: 'reads-host',
  run: ({ gid }) => groupName(gid),
});

export const user_to_uid = defineFunction({
  summary: "A user's id, or empty text if there is no such user.",
  args: { user: account },
  effect: 'reads-host',
  run: async ({ user }) => (await userId(user)) ?? '',
});

export const group_to_gid = defineFunction({
  summary: "A group's id, or empty text if there is no such group.",
  args: { group: account },
  effect: 'reads-host',
  run: async ({ group }) => (await groupId(group)) ?? '',
});
