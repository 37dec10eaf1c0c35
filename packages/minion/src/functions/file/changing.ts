import { linkSync, renameSync, rmdirSync, statSync, symlinkSync, truncateSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { BrineError, hasCode } from '@brine/common/errors/error.ts';
import { linkEnd, linkEndToChange, writeAtomic } from '@brine/common/files/atomic-write.ts';
import { unsupported } from '@brine/common/registry/bind-arguments.ts';
import { flag, numeric, scalarText, whole } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import { defineFunction } from '../../define/define-function.ts';
import { contentOf, touchPath } from '../../host/files/content.ts';
import { makeFolders, removePath, walk } from '../../host/files/folders.ts';
import { Wanted, type Ownership } from '../../host/files/owner.ts';
import { account, anyPath, octalMode, optionalMode } from '../../host/files/parameters.ts';
import { permissionsLike, setPermissions } from '../../host/files/permissions.ts';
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
const folderParameters = { user: account, group: account, mode: optionalMode };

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
  summary: 'Set the owner and group of what a path leads to.',
  args: { path: anyPath, user: account, group: account },
  effect: 'changes-host',
  run: ({ path, ...owner }) => setOwnership(statusOf(path) ? linkEndToChange(path) : path, owner),
});

export const lchown = defineFunction({
  summary: 'Set the owner and group of a path, and not of what it links to.',
  args: { path: anyPath, user: account, group: account },
  effect: 'changes-host',
  run: ({ path, ...owner }) => setOwnership(path, owner),
});

export const chgrp = defineFunction({
  summary: 'Set the group of what a path leads to.',
  args: { path: anyPath, group: account },
  effect: 'changes-host',
  run: ({ path, group }) => setOwnership(linkEndToChange(path), { group }),
});

export const set_mode = defineFunction({
  summary: "Set a path's mode, and give it.",
  args: { path: anyPath, mode: octalMode },
  effect: 'changes-host',
  async run({ path, mode }) {
    await setOwnership(linkEndToChange(path), { mode });
    return modeText(permissionsOf(statSync(path)));
  },
});

export const touch = defineFunction({
  summary: "Create an empty file, or set a file's times.",
  args: { name: anyPath, atime: numeric.optional(), mtime: numeric.optional() },
  effect: 'changes-host',
  run({ name, atime, mtime }) {
    touchPath(name, atime, mtime);
    return true;
  },
});

export const truncate = defineFunction({
  summary: 'Cut a file to a length.',
  args: { path: anyPath, length: whole },
  effect: 'changes-host',
  run({ path, length }) {
    truncateSync(path, length);
    return null;
  },
});

export const mkdir = defineFunction({
  summary: 'Make a folder, and those missing above it.',
  args: { dir_path: anyPath, ...folderParameters },
  effect: 'changes-host',
  async run(args) {
    makeFolders(args.dir_path, (await Wanted.of(args)).permissions());
    return true;
  },
});

export const makedirs = defineFunction({
  summary: 'Make the folders that a file needs: all of its path up to the last slash.',
  args: { path: absolutePath, ...folderParameters },
  effect: 'changes-host',
  async run(args) {
    const folder = resolve(args.path.endsWith('/') ? args.path : dirname(args.path));
    if (isFolder(folder)) return `Directory '${folder}' already exists`;
    makeFolders(folder, (await Wanted.of(args)).permissions());
    return null;
  },
});

export const remove = defineFunction({
  summary: 'Remove a file, a link or a whole folder. False if there was none.',
  args: { path: absolutePath, force: flag.optional() },
  effect: 'changes-host',
  run({ path }) {
    if (!entryAt(path)) return false;
    removePath(path);
    return true;
  },
});

export const rmdir = defineFunction({
  summary: 'Remove an empty folder. False if it is not empty.',
  args: { path: absolutePath, recurse: unsupported, verbose: unsupported, older_than: unsupported },
  effect: 'changes-host',
  run({ path }) {
    if (!isFolder(path)) throw new BrineError(`A valid directory was not specified: ${path}`);
    try {
      rmdirSync(path);
      return true;
    } catch (error) {
      if (hasCode(error, 'ENOTEMPTY')) return false;
      throw error;
    }
  },
});

export const symlink = defineFunction({
  summary: 'Make a symbolic link at path that points to src.',
  args: {
    src: scalarText,
    path: absolutePath,
    force: flag.default(false),
    atomic: flag.default(false),
    /** Ignored: Brine always inspects the link itself. */
    follow_symlinks: flag.optional(),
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
  summary: 'Make a hard link at path to the file src.',
  args: { src: absolutePath, path: anyPath },
  effect: 'changes-host',
  run({ src, path }) {
    linkSync(src, path);
    return true;
  },
});

export const rename = defineFunction({
  summary: 'Rename a file or folder within one file system.',
  args: { src: absolutePath, dst: anyPath },
  effect: 'changes-host',
  run({ src, dst }) {
    renameSync(src, dst);
    return true;
  },
});

export const move = defineFunction({
  summary: 'Move a file or folder to a new name, or into a folder.',
  args: { src: absolutePath, dst: absolutePath, disallow_copy_and_unlink: flag.default(false) },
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
  summary: "Copy a file, or with recurse a folder. The copy gets the original's owner and mode.",
  args: {
    src: absolutePath,
    dst: anyPath,
    recurse: flag.default(false),
    remove_existing: flag.default(false),
  },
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
