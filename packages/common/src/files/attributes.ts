// Extended attributes, of which a POSIX ACL and an SELinux label are two.
import {
  closeSync,
  constants,
  fchmodSync,
  fstatSync,
  linkSync,
  lstatSync,
  openSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { dirname } from 'node:path';
import {
  getAttributeSync,
  listAttributesSync,
  removeAttributeSync,
  setAttributeSync,
} from '@napi-rs/xattr';
import { BrineError, failingAs, hasCode, messageOf } from '../errors/error.ts';
import { isPrivateFolder, makePrivateFolder } from './temporary.ts';

const ACL = 'system.posix_acl_access';
/** Hashes of the content, and the privileges of a program, which the kernel drops at any write. */
const OF_CONTENT = new Set(['security.ima', 'security.evm', 'security.capability']);
/** The tags of an ACL's entries, from linux/posix_acl.h. */
const [OWNER, GROUP, MASK, OTHERS] = [0x01, 0x04, 0x10, 0x20];

function namesOn(path: string): string[] {
  try {
    return listAttributesSync(path).filter((name) => !OF_CONTENT.has(name));
  } catch (error) {
    // ENOTSUP: the file system has no attributes.
    if (messageOf(error).endsWith('(os error 95)')) return [];
    throw new BrineError(`Cannot list the extended attributes of ${path}: ${messageOf(error)}`);
  }
}

/** The ACL as chmod(2) would leave it. Setting an ACL sets the mode, and the old one must not return. */
function withMode(acl: Buffer, mode: number): Buffer {
  const entries = Array.from({ length: (acl.length - 4) / 8 }, (_, at) => acl.subarray(4 + 8 * at));
  const tagged = (tag: number): Buffer | undefined =>
    entries.find((entry) => entry.readUInt16LE() === tag);
  tagged(OWNER)?.writeUInt16LE((mode >> 6) & 7, 2);
  (tagged(MASK) ?? tagged(GROUP))?.writeUInt16LE((mode >> 3) & 7, 2);
  tagged(OTHERS)?.writeUInt16LE(mode & 7, 2);
  return acl;
}

/** A file's attributes, to give to the file that replaces it. */
export interface Attributes {
  readonly of: string;
  readonly values: ReadonlyMap<string, Buffer>;
}

export function readAttributes(path: string): Attributes {
  const values = new Map<string, Buffer>();
  for (const name of namesOn(path)) {
    const value = getAttributeSync(path, name);
    if (!value) throw new BrineError(`Cannot read the extended attribute ${name} of ${path}`);
    values.set(name, value);
  }
  return { of: path, values };
}

/** What to set on `path`, or with null to remove. The ACL is last, as it may take away the right to write. */
function differences(
  { values }: Attributes,
  path: string,
  mode: number,
): [string, Buffer | null][] {
  const changes: [string, Buffer | null][] = [];
  for (const [name, old] of values) {
    const value = name === ACL ? withMode(Buffer.from(old), mode) : old;
    if (!getAttributeSync(path, name)?.equals(value)) changes.push([name, value]);
  }
  // A new file takes its folder's default ACL.
  if (!values.has(ACL) && namesOn(path).includes(ACL)) changes.push([ACL, null]);
  return changes.sort(([a], [b]) => Number(a === ACL) - Number(b === ACL));
}

/** A link leaves the file in place, should this process be killed. Not every file system has links. */
function hideAt(hidden: string, path: string): 'link' | 'rename' {
  try {
    linkSync(path, hidden);
    return 'link';
  } catch (error) {
    if (!hasCode(error, 'EPERM', 'ENOTSUP', 'ENOSYS')) throw error;
    renameSync(path, hidden);
    return 'rename';
  }
}

/**
 * Attributes are set by path, and the folder's owner could swap the file at that path. So `work`
 * gets a private path to the open file.
 */
function outOfReach(path: string, descriptor: number, work: (path: string) => void): void {
  const folder = makePrivateFolder(dirname(path));
  const opened = openSync(folder, constants.O_DIRECTORY | constants.O_NOFOLLOW);
  const hidden = `/proc/self/fd/${opened}/file`;
  try {
    const swapped = new BrineError(`${path} was replaced while it was being written`);
    if (!isPrivateFolder(fstatSync(opened))) throw swapped;
    const through = hideAt(hidden, path);
    try {
      if (lstatSync(hidden).ino !== fstatSync(descriptor).ino) throw swapped;
      work(hidden);
    } finally {
      if (through === 'rename') renameSync(hidden, path);
    }
  } finally {
    closeSync(opened);
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Gives the file at `path`, which is open as `descriptor`, these attributes and then `mode`. */
export function setAttributes(
  path: string,
  descriptor: number,
  attributes: Attributes,
  mode: number,
): void {
  const changes = differences(attributes, path, mode);
  if (changes.length > 0) {
    // Setting a `user.` attribute takes the right to write.
    fchmodSync(descriptor, 0o600);
    outOfReach(path, descriptor, (hidden) => {
      for (const [name, value] of changes) {
        failingAs(`The attribute ${name} of ${attributes.of} could not be kept`, () =>
          value ? setAttributeSync(hidden, name, value) : removeAttributeSync(hidden, name),
        );
      }
    });
  }
  fchmodSync(descriptor, mode);
}

/** Sets the attributes of a file that another program wrote, and leaves its mode. */
export function restoreAttributes(path: string, attributes: Attributes): void {
  const descriptor = openSync(path, constants.O_NOFOLLOW | constants.O_NONBLOCK);
  const mode = fstatSync(descriptor).mode & 0o7777;
  try {
    setAttributes(path, descriptor, attributes, mode);
  } finally {
    closeSync(descriptor);
  }
}
