import {
  chmodSync,
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fstatSync,
  lchownSync,
  openSync,
  type Stats,
} from 'node:fs';
import { BrineError } from '@brine/common/errors/error.ts';
import { permissionsOf } from './status.ts';

/** An omitted field is left unchanged. */
export interface Permissions {
  readonly uid?: number;
  readonly gid?: number;
  readonly mode?: number;
}

interface Handle {
  chown(uid: number, gid: number): void;
  chmod(mode: number): void;
}

function change(handle: Handle, stats: Stats, wanted: Permissions): void {
  const old = permissionsOf(stats);
  const { uid = stats.uid, gid = stats.gid, mode = old } = wanted;
  const hasMode = !stats.isSymbolicLink();
  const newOwner = uid !== stats.uid || gid !== stats.gid;
  if (newOwner) {
    // Narrow the mode first, so that neither owner briefly has the other's permissions.
    if (hasMode && mode !== old) handle.chmod(old & mode);
    handle.chown(uid, gid);
  }
  // A change of owner clears the setuid bit, so this comes last.
  if (hasMode && (newOwner || mode !== old)) handle.chmod(mode);
}

/**
 * Sets the owner and mode of the entry at `path`, which had `stats` when it was looked at. Root
 * acts through a descriptor, so the folder's owner cannot put a link to another file in its place.
 */
export function setPermissions(path: string, stats: Stats, wanted: Permissions): void {
  if (process.geteuid?.() !== 0 || !(stats.isFile() || stats.isDirectory())) {
    const byName: Handle = {
      chown: (uid, gid) => lchownSync(path, uid, gid),
      chmod: (mode) => chmodSync(path, mode),
    };
    return change(byName, stats, wanted);
  }
  const descriptor = openSync(
    path,
    constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW,
  );
  try {
    const now = fstatSync(descriptor);
    if (now.ino !== stats.ino || now.dev !== stats.dev) {
      throw new BrineError(`${path} was replaced while its owner and mode were being set`);
    }
    const opened: Handle = {
      chown: (uid, gid) => fchownSync(descriptor, uid, gid),
      chmod: (mode) => fchmodSync(descriptor, mode),
    };
    change(opened, now, wanted);
  } finally {
    closeSync(descriptor);
  }
}

/** The mode for the parent folders of a file of this mode: any permission adds execute. */
export function folderModeFor(mode: number | undefined): number | undefined {
  if (mode === undefined) return undefined;
  return (mode & 0o777) | ((mode | (mode >> 1) | (mode >> 2)) & 0o111);
}

export function permissionsLike(stats: Stats): Permissions {
  return { uid: stats.uid, gid: stats.gid, mode: permissionsOf(stats) };
}
