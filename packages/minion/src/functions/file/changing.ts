import { linkSync, renameSync, statSync, symlinkSync, truncateSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { BrineError } from '@brine/common/errors/error.ts';
import { linkEnd, linkEndToChange, writeAtomic } from '@brine/common/files/atomic-write.ts';
import { flag, numeric, scalarText, whole } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import { defineFunction } from '../../define/define-function.ts';
import { contentOf, touchPath } from '../../host/files/content.ts';
import { makeFolders, removePath, walk } from '../../host/files/folders.ts';
import { Wanted, type Ownership } from '../../host/files/owner.ts';
import { account, anyPath, octalMode, optionalMode } from '../../host/files/parameters.ts';
import { permissionsLike, setPermissions } from '../../host/files/permissions.ts';
import { NOT_EMPTY, olderThan, prune, surveyPruning } from '../../host/files/prune.ts';
import {
  entryAt,
  isFolder,
  linkTarget,
  modeText,
  permissionsOf,
  statusOf,
} from '../../host/files/status.ts';
import { copyFolder, move as moveEntry, replaceEntry } from '../../host/files/transfer.ts';

const absolutePath = anyPath.refine(isAbsolute, 'File path must be absolute');
const newOwner = account.describe('The new owner. Without it, the owner is kept.');
const newGroup = account.describe('The new group. Without it, the group is kept.');
const folderParameters = {
  user: account.describe('The owner of each folder that is created.'),
  group: account.describe('The group of each folder that is created.'),
  mode: optionalMode.describe(
    'The mode of each folder that is created, such as `0750`. Without it, the umask decides.',
  ),
};

async function setOwnership(path: string, ownership: Ownership): Promise<null> {
  const stats = entryAt(path);
  if (!stats) throw new BrineError(`${path}: File not found`);
  const permissions = (await Wanted.of(ownership)).permissions();
  // As with chown(1), a file whose owner changes loses its setuid and setgid bits.
  const kept = permissionsOf(stats) & (stats.isFile() ? 0o1777 : 0o7777);
  setPermissions(path, stats, { ...permissions, mode: permissions.mode ?? kept });
  return null;
}

export const chown = defineFunction({
  summary: 'Set the owner and group of a file or folder. A file loses its setuid and setgid bits.',
  args: {
    path: anyPath.describe('The file or folder to change. A symbolic link is followed.'),
    user: newOwner,
    group: newGroup,
  },
  differences: ['A failure is an error. Salt returns the message, with exit status 0.'],
  effect: 'changes-host',
  run: ({ path, ...owner }) => setOwnership(statusOf(path) ? linkEndToChange(path) : path, owner),
});

export const lchown = defineFunction({
  summary: 'Set the owner and group of a path, without following a symbolic link.',
  args: {
    path: anyPath.describe('The link, file or folder to change.'),
    user: newOwner,
    group: newGroup,
  },
  effect: 'changes-host',
  run: ({ path, ...owner }) => setOwnership(path, owner),
});

export const chgrp = defineFunction({
  summary: 'Set the group of a file or folder. A file loses its setuid and setgid bits.',
  args: {
    path: anyPath.describe('The file or folder to change. A symbolic link is followed.'),
    group: newGroup,
  },
  effect: 'changes-host',
  run: ({ path, group }) => setOwnership(linkEndToChange(path), { group }),
});

export const set_mode = defineFunction({
  summary: 'Set the mode of a file or folder, and return the new mode.',
  args: {
    path: anyPath.describe('The file or folder to change. A symbolic link is followed.'),
    mode: octalMode.describe('The new mode, such as `0644`.'),
  },
  differences: ['A failure is an error. Salt returns the message, with exit status 0.'],
  effect: 'changes-host',
  async run({ path, mode }) {
    await setOwnership(linkEndToChange(path), { mode });
    return modeText(permissionsOf(statSync(path)));
  },
});

export const touch = defineFunction({
  summary: 'Create an empty file, or set the times of an existing one.',
  args: {
    name: anyPath.describe('The file to create or update.'),
    atime: numeric
      .optional()
      .describe('The time of last access, in seconds since 1970. Without it, now.'),
    mtime: numeric
      .optional()
      .describe('The time of last modification, in seconds since 1970. Without it, now.'),
  },
  effect: 'changes-host',
  run({ name, atime, mtime }) {
    touchPath(name, atime, mtime);
    return true;
  },
});

export const truncate = defineFunction({
  summary: 'Cut a file to a length, or pad it to that length with zero bytes.',
  args: {
    path: anyPath.describe('The file to change, which must exist.'),
    length: whole.describe('The new length, in bytes.'),
  },
  effect: 'changes-host',
  run({ path, length }) {
    truncateSync(path, length);
    return null;
  },
});

export const mkdir = defineFunction({
  summary:
    'Create a folder, and any missing folders above it. An existing folder is left as it is.',
  args: { dir_path: anyPath.describe('The folder to create.'), ...folderParameters },
  effect: 'changes-host',
  async run(args) {
    makeFolders(args.dir_path, (await Wanted.of(args)).permissions());
    return true;
  },
});

export const makedirs = defineFunction({
  summary: 'Create the missing folders above a file.',
  args: {
    path: absolutePath.describe(
      'The absolute path of the file. End it with `/` to create the last part as a folder too.',
    ),
    ...folderParameters,
  },
  effect: 'changes-host',
  async run(args) {
    const folder = resolve(args.path.endsWith('/') ? args.path : dirname(args.path));
    if (isFolder(folder)) return `Directory '${folder}' already exists`;
    makeFolders(folder, (await Wanted.of(args)).permissions());
    return null;
  },
});

export const remove = defineFunction({
  summary:
    'Remove a file, a link or a whole folder. It returns False if there was nothing to remove.',
  args: {
    path: absolutePath.describe(
      'The absolute path to remove. A link is removed itself, and never followed.',
    ),
    force: flag.optional().describe('Ignored. Removal is always forced.'),
  },
  effect: 'changes-host',
  run({ path }) {
    if (!entryAt(path)) return false;
    removePath(path);
    return true;
  },
});

export const rmdir = defineFunction({
  summary: 'Remove an empty folder. It returns False if the folder is not empty.',
  args: {
    path: absolutePath.describe('The absolute path of the folder.'),
    recurse: flag
      .default(false)
      .describe('First remove the empty folders under it, from the deepest up.'),
    verbose: flag
      .default(false)
      .describe(
        'Return `result`, the folders that were `deleted`, and the `errors` of the others.',
      ),
    older_than: olderThan,
  },
  effect: 'changes-host',
  run({ path, recurse, verbose, older_than }) {
    if (!isFolder(path)) throw new BrineError(`A valid directory was not specified: ${path}`);
    const { deleted, errors } = prune(surveyPruning(path, recurse, older_than));
    const result = errors.length === 0 && (recurse || deleted.length > 0);
    if (verbose) return dict({ deleted, errors, result });
    const fault = errors.find(([, reason]) => reason !== NOT_EMPTY);
    if (fault) throw new BrineError(fault[1]);
    return result;
  },
});

export const symlink = defineFunction({
  summary: 'Create a symbolic link.',
  args: {
    src: scalarText.describe('The path that the link points to.'),
    path: absolutePath.describe('The absolute path of the link.'),
    force: flag
      .default(false)
      .describe('Replace a file or another link that is at `path`. A folder is never replaced.'),
    atomic: flag
      .default(false)
      .describe('The same as `force`, since Brine always replaces atomically.'),
    follow_symlinks: flag.optional().describe('Ignored. Brine always inspects the link itself.'),
  },
  effect: 'changes-host',
  async run({ src, path, force, atomic }) {
    const [old, target] = [entryAt(path), linkTarget(path)];
    if (target === src) return true;
    if (old && (old.isDirectory() || !(force || atomic))) {
      throw new BrineError(
        `${target === undefined ? 'Existing path is not a symlink' : 'Found existing symlink'}: ${path}`,
      );
    }
    await replaceEntry(path, (staged) => symlinkSync(src, staged));
    return true;
  },
});

export const link = defineFunction({
  summary: 'Create a hard link to a file.',
  args: {
    src: absolutePath.describe('The absolute path of the existing file.'),
    path: anyPath.describe('The path of the new link.'),
  },
  effect: 'changes-host',
  run({ src, path }) {
    linkSync(src, path);
    return true;
  },
});

export const rename = defineFunction({
  summary: 'Rename a file or folder within one file system.',
  args: {
    src: absolutePath.describe('The absolute path of the file or folder.'),
    dst: anyPath.describe('Its new path. A file that is there is replaced.'),
  },
  effect: 'changes-host',
  run({ src, dst }) {
    renameSync(src, dst);
    return true;
  },
});

export const move = defineFunction({
  summary: 'Move a file or folder, also to another file system.',
  args: {
    src: absolutePath.describe('The absolute path of the file or folder.'),
    dst: absolutePath.describe('Its new absolute path, or an existing folder to move it into.'),
    disallow_copy_and_unlink: flag
      .default(false)
      .describe(
        'Fail if `dst` is on another file system, rather than copy there and remove the original.',
      ),
  },
  effect: 'changes-host',
  async run({ src, dst, disallow_copy_and_unlink }) {
    const to = isFolder(dst) ? join(dst, basename(src)) : dst;
    if (entryAt(to) && (to !== dst || entryAt(src)?.isDirectory())) {
      throw new BrineError(
        `Unable to move '${src}' to '${dst}': Destination path '${to}' already exists`,
      );
    }
    await moveEntry(resolve(src), resolve(to), { mayCopy: !disallow_copy_and_unlink });
    return dict({ result: true, comment: `'${src}' moved to '${dst}'` });
  },
});

async function copyInto(from: string, to: string): Promise<void> {
  const entries = [...walk(from)];
  makeFolders(to, permissionsLike(statSync(from)));
  for (const { path, stats } of entries) {
    const [copy, target] = [join(to, relative(from, path)), linkTarget(path)];
    const options = { mode: permissionsOf(stats), followLinks: false };
    if (target !== undefined) await replaceEntry(copy, (staged) => symlinkSync(target, staged));
    else if (stats.isDirectory()) makeFolders(copy, options);
    else if (stats.isFile()) await writeAtomic(copy, contentOf({ path }), options);
    else throw new BrineError(`Could not copy '${path}': it is not a file, a folder or a link`);
  }
}

export const copy = defineFunction({
  summary: "Copy a file or folder on the minion. The copy gets the original's owner and mode.",
  args: {
    src: absolutePath.describe('The absolute path of the original.'),
    dst: anyPath.describe('The path of the copy itself, not of a folder to put it in.'),
    recurse: flag
      .default(false)
      .describe('Allow `src` to be a folder. What it holds is merged into `dst`.'),
    remove_existing: flag
      .default(false)
      .describe('With `recurse`, replace the folder `dst` rather than merge into it.'),
  },
  differences: [
    'With `recurse` into a folder that exists, modes and links are kept. Salt gives the copies default modes, and turns links into files.',
  ],
  effect: 'changes-host',
  async run({ src, dst, recurse, remove_existing }) {
    const original = statusOf(src);
    if (!original) throw new BrineError(`No such file or directory '${src}'`);
    const permissions = permissionsLike(original);
    if (original.isDirectory() ? !recurse : isFolder(dst)) {
      throw new BrineError('Cannot copy overwriting a directory without recurse flag set to true!');
    }
    if (!original.isDirectory()) await writeAtomic(dst, contentOf({ path: src }), permissions);
    else if (remove_existing) await copyFolder(src, resolve(dst), { mode: permissions.mode });
    else await copyInto(src, dst);
    const real = linkEnd(dst);
    setPermissions(real, statSync(real), permissions);
    return true;
  },
});
