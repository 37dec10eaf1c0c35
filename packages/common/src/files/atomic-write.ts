import {
  closeSync,
  existsSync,
  fchmodSync,
  fchownSync,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  lstatSync,
  openSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
  writeSync,
  type Stats,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { hasCode, unlessMissing } from '../errors/error.ts';
import { runProcess } from '../process/run.ts';
import { which } from '../process/which.ts';
import { checkLinkOwners } from './link-owners.ts';
import { temporaryIn } from './temporary.ts';

const ELF = Buffer.from('\x7fELF');
/** A write in place holds the whole file in memory. */
const MAX_SHARED_BYTES = 256 * 2 ** 20;

/** Text or bytes, or a function that fills the open temporary file. */
export type Content = string | Uint8Array | ((descriptor: number) => void | Promise<void>);

export interface WriteOptions {
  /** Each is the old file's when absent. A new file's mode follows the umask. */
  readonly mode?: number;
  readonly uid?: number;
  readonly gid?: number;
  /** Sees the finished temporary file. If it throws, the old file stays. */
  readonly check?: (temporary: string) => void | Promise<void>;
  /** False for a cache, which need not survive a power cut nor keep its ACL and labels. */
  readonly durable?: boolean;
  /** False to replace a symbolic link itself, and not the file that it leads to. */
  readonly followLinks?: boolean;
  /** Whether a file that has other hard links changes under those names too. */
  readonly keepLinks?: boolean;
}

type Ownership = Pick<WriteOptions, 'mode' | 'uid' | 'gid'>;

async function withOpen(
  descriptor: number,
  work: (descriptor: number) => void | Promise<void>,
): Promise<void> {
  try {
    await work(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export function syncFolder(folder: string): void {
  const descriptor = openSync(folder, 'r');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Where a chain of symbolic links ends, even if nothing is there. */
export function linkEnd(path: string): string {
  const real = unlessMissing(() => realpathSync.native(path));
  if (real !== undefined) return real;
  const folder = dirname(path) === path ? path : linkEnd(dirname(path));
  const link = unlessMissing(() => lstatSync(path))?.isSymbolicLink();
  return link ? linkEnd(resolve(folder, readlinkSync(path))) : join(folder, basename(path));
}

/** `linkEnd`, for a caller that will write there: it refuses another user's untrusted link. */
export function linkEndToChange(path: string): string {
  checkLinkOwners(path);
  return linkEnd(path);
}

function fill(descriptor: number, content: Content): void | Promise<void> {
  return typeof content === 'function' ? content(descriptor) : writeFileSync(descriptor, content);
}

function setOwner(descriptor: number, wanted: Ownership): void {
  const now = fstatSync(descriptor);
  const { uid = now.uid, gid = now.gid } = wanted;
  if (uid !== now.uid || gid !== now.gid) fchownSync(descriptor, uid, gid);
}

async function labelNewFile(path: string): Promise<void> {
  const restorecon = existsSync('/sys/fs/selinux/enforce') && which('restorecon');
  if (restorecon) await runProcess([restorecon, '--', path]);
}

/** For a file that a rename cannot replace. It grows first, so a full disk leaves it as it was. */
function overwrite(descriptor: number, bytes: Buffer, wanted: Ownership): void {
  const write = (from: number, to: number): void => {
    while (from < to) from += writeSync(descriptor, bytes, from, to - from, from);
  };
  const { size, mode } = fstatSync(descriptor);
  fchmodSync(descriptor, mode & (wanted.mode ?? mode) & 0o7777);
  setOwner(descriptor, wanted);
  try {
    write(size, bytes.length);
  } catch (error) {
    ftruncateSync(descriptor, size);
    throw error;
  }
  write(0, Math.min(size, bytes.length));
  ftruncateSync(descriptor, bytes.length);
  fchmodSync(descriptor, wanted.mode ?? mode & 0o7777);
  fsyncSync(descriptor);
}

/** False when `path` is a mount point, as a container's /etc/hosts is. */
function renamed(temporary: string, path: string): boolean {
  try {
    renameSync(temporary, path);
    return true;
  } catch (error) {
    if (hasCode(error, 'EBUSY')) return false;
    throw error;
  }
}

/**
 * Whether to write in place, because a container has this file mounted and would never see a new
 * one. Not for programs and libraries, which may be running, nor when access is narrowed.
 */
async function isShared(path: string, old: Stats, temporary: string): Promise<boolean> {
  const { uid, gid, mode, size } = lstatSync(temporary);
  if (uid !== old.uid || gid !== old.gid || old.mode & ~mode & 0o444) return false;
  if (Math.max(size, old.size) > MAX_SHARED_BYTES) return false;
  const { isBindMounted } = await import('./bind-mounts.ts');
  return isBindMounted(path, old) && !readFileSync(path).subarray(0, 4).equals(ELF);
}

const isKernelFile = (path: string, stats: Stats): boolean =>
  !stats.isFile() || /^\/(proc|sys)\//.test(path);

/** Replaces a file whole or not at all. The new content is never open wider than its final mode. */
export async function writeAtomic(
  name: string,
  content: Content,
  { check, durable = true, followLinks = true, keepLinks = false, ...given }: WriteOptions = {},
): Promise<void> {
  const path = followLinks ? linkEndToChange(name) : name;
  const found = lstatSync(path, { throwIfNoEntry: false });
  const old = found?.isSymbolicLink() ? undefined : found;
  if (old && followLinks && isKernelFile(path, old)) {
    return withOpen(openSync(path, 'w'), (descriptor) => fill(descriptor, content));
  }
  const oldMode = old && old.mode & 0o7777;
  const { mode = oldMode, uid = old?.uid, gid = old?.gid } = given;
  const temporary = temporaryIn(dirname(path));
  const opened = openSync(temporary, 'wx', mode === undefined ? 0o666 : 0o600 & mode);
  try {
    await withOpen(opened, async (descriptor) => {
      await fill(descriptor, content);
      // A change of owner clears the setuid bit, so it comes first.
      setOwner(descriptor, { uid, gid });
      if (mode !== undefined && old && durable) {
        const { readAttributes, setAttributes } = await import('./attributes.ts');
        setAttributes(temporary, descriptor, readAttributes(path), mode);
      } else if (mode !== undefined) fchmodSync(descriptor, mode);
      if (durable) fsyncSync(descriptor);
    });
    await check?.(temporary);
    const inPlace =
      old?.isFile() &&
      ((keepLinks && old.nlink > 1) || (durable && (await isShared(path, old, temporary))));
    if (inPlace || !renamed(temporary, path)) {
      const bytes = readFileSync(temporary);
      await withOpen(openSync(path, 'r+'), (file) => overwrite(file, bytes, { mode, uid, gid }));
    }
  } finally {
    rmSync(temporary, { force: true });
  }
  if (durable) syncFolder(dirname(path));
  if (durable && !old) await labelNewFile(path);
}
