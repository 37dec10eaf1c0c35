import { accessSync, constants, readdirSync, type Stats } from 'node:fs';
import { basename, dirname, isAbsolute } from 'node:path';
import * as z from 'zod';
import { BrineError, unlessUnreachable } from '@brine/common/errors/error.ts';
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

const inspected = anyPath.describe('The path to inspect, on the minion.');
const followLinks = flag
  .default(true)
  .describe(
    'If `path` is a symbolic link, describe what it leads to. With False, describe the link itself.',
  );

function pathQuery(
  summary: string,
  answer: (path: string) => Value,
  argument = inspected,
): FunctionDefinition {
  return defineFunction({
    summary,
    args: { path: argument },
    effect: 'reads-host',
    run: ({ path }) => answer(path),
  });
}

export const file_exists = pathQuery(
  'Return whether a path is a regular file, or a link to one.',
  isFile,
);
export const directory_exists = pathQuery(
  'Return whether a path is a folder, or a link to one.',
  isFolder,
);
export const is_link = defineFunction({
  summary: 'Return whether a path is a symbolic link.',
  args: {
    path: inspected,
    nostat: flag
      .default(false)
      .describe(
        'Read only the folder above `path`, so that a hung mount at `path` cannot block the call.',
      ),
  },
  effect: 'reads-host',
  run({ path, nostat }) {
    if (!nostat) return isLink(path);
    const entries = unlessUnreachable(() => readdirSync(dirname(path), { withFileTypes: true }));
    return (
      entries?.some((entry) => entry.name === basename(path) && entry.isSymbolicLink()) ?? false
    );
  },
});
export const is_hardlink = pathQuery(
  'Return whether a file has more than one hard link.',
  (path) => (entryAt(path)?.nlink ?? 0) > 1,
);
export const path_exists_glob = pathQuery(
  'Return whether any path matches a glob.',
  (path) => expandPath(path).length > 0,
  anyPath.describe('A glob, such as `/etc/nginx/conf.d/*.conf`.'),
);

export const readdir = pathQuery('List the names in a folder, including `.` and `..`.', (path) => {
  if (!isFolder(path)) throw new BrineError(`A valid directory was not specified: ${path}`);
  return ['.', '..', ...readdirSync(path)];
});

export const diskusage = pathQuery(
  'Return the size in bytes of a file, or of all the files under a folder.',
  (path) => {
    const paths = isFolder(path) ? Array.from(walk(path), (entry) => entry.path) : [path];
    const sizes = new Map(
      paths.map(statusOf).map((stats) => [stats?.ino, stats?.isFile() ? stats.size : 0]),
    );
    return [...sizes.values()].reduce((sum, size) => sum + size, 0);
  },
);

const seconds = (milliseconds: number): Float => new Float(milliseconds / 1000);

export const lstat = pathQuery(
  'Return the fields of lstat(2) for a path, such as `st_size`, or an empty mapping if it is missing.',
  (path) => {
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
  },
);

export const readlink = defineFunction({
  summary: 'Return the target of a symbolic link.',
  args: {
    path: anyPath.describe('The absolute path of the link to read. Anything else is an error.'),
    canonicalize: flag
      .default(false)
      .describe('Follow every further link too, and return the absolute path at the end.'),
  },
  effect: 'reads-host',
  run({ path, canonicalize }) {
    if (!isAbsolute(path)) throw new BrineError(`Path to link must be absolute: ${path}`);
    const target = linkTarget(path);
    if (target === undefined) throw new BrineError(`A valid link was not specified: ${path}`);
    return canonicalize ? linkEnd(path) : target;
  },
});

const ACCESS = { f: constants.F_OK, r: constants.R_OK, w: constants.W_OK, x: constants.X_OK };

export const access = defineFunction({
  summary: 'Return whether the user that Brine runs as has some access to a path.',
  args: {
    path: inspected,
    mode: z
      .enum(['f', 'r', 'w', 'x'])
      .describe(
        'The access to test: `f` that the path exists, `r` reading, `w` writing, or `x` executing.',
      ),
  },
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
  summary: "Return a path's type, size, owner, mode and times. A missing path is an error.",
  args: {
    path: inspected,
    hash_type: hashType
      .optional()
      .describe("Also return the content's sum of this type, as `sum`."),
    follow_symlinks: followLinks,
  },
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
    args: { path: inspected, follow_symlinks: followLinks },
    effect: 'reads-host',
    run: ({ path, follow_symlinks }) => answer(requireStatus(path, follow_symlinks)),
  });
}

export const get_mode = statusQuery("Return a path's mode, as text such as `0644`.", (found) =>
  modeText(permissionsOf(found)),
);
export const get_uid = statusQuery("Return the id of a path's owner.", ({ uid }) => uid);
export const get_gid = statusQuery("Return the id of a path's group.", ({ gid }) => gid);
export const get_user = statusQuery("Return the name of a path's owner.", ({ uid }) =>
  userName(uid),
);
export const get_group = statusQuery("Return the name of a path's group.", ({ gid }) =>
  groupName(gid),
);

export const uid_to_user = defineFunction({
  summary: "Return a user's name, or the id itself if no user has it.",
  args: { uid: whole.describe('The user id to look up.') },
  effect: 'reads-host',
  run: ({ uid }) => userName(uid),
});

export const gid_to_group = defineFunction({
  summary: "Return a group's name, or the id itself if no group has it.",
  args: { gid: whole.describe('The group id to look up.') },
  effect: 'reads-host',
  run: ({ gid }) => groupName(gid),
});

export const user_to_uid = defineFunction({
  summary: "Return a user's id, or empty text if there is no such user.",
  args: { user: account.describe('The user name to look up. An id is returned as it is.') },
  effect: 'reads-host',
  run: async ({ user }) => (await userId(user)) ?? '',
});

export const group_to_gid = defineFunction({
  summary: "Return a group's id, or empty text if there is no such group.",
  args: { group: account.describe('The group name to look up. An id is returned as it is.') },
  effect: 'reads-host',
  run: async ({ group }) => (await groupId(group)) ?? '',
});
