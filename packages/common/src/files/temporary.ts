// Temporary files and folders. Each name tells which process made it, so that what a killed
// process left can be told from what a living one still needs.
import { createHash, randomUUID } from 'node:crypto';
import {
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  unlinkSync,
  type Stats,
} from 'node:fs';
import { uptime } from 'node:os';
import { join } from 'node:path';
import { unlessExpected, unlessMissing } from '../errors/error.ts';
import { isAlive } from '../process/process-tree.ts';

const NAME = /^\.?brine-(?:([\da-f]{8})-(\d+)-)?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/;
const MAX_AGE_MS = 86_400_000;
/** A folder with more names than this is swept once a minute, so that filling it stays linear. */
const CROWDED = 200;
const REST_MS = 60_000;

const resting = new Set<string>();
let pidSpace: string | undefined;

/** Names this boot and PID namespace. A process id means nothing outside them. */
function ownPidSpace(): string {
  return (pidSpace ??= createHash('sha256')
    .update(unlessMissing(() => readFileSync('/proc/sys/kernel/random/boot_id')) ?? '')
    .update(unlessMissing(() => readlinkSync('/proc/self/ns/pid')) ?? '')
    .digest('hex')
    .slice(0, 8));
}

function isAbandoned([, space, pid]: RegExpExecArray, { ctimeMs }: Stats): boolean {
  if (space === ownPidSpace()) return !isAlive(Number(pid));
  // Its maker may be alive, in a container or on another host.
  return Date.now() - ctimeMs > Math.min(MAX_AGE_MS, uptime() * 1000);
}

/** Another user's folder is left, since they could swap links into it while it is emptied. */
function remove(path: string, stats: Stats): void {
  if (!stats.isDirectory()) unlinkSync(path);
  else if (isPrivateFolder(stats)) rmSync(path, { recursive: true });
}

/** What cannot be listed or removed, such as another user's file, must not stop a write. */
function sweep(folder: string): void {
  if (resting.has(folder)) return;
  const names = unlessExpected(() => readdirSync(folder)) ?? [];
  if (names.length > CROWDED) {
    resting.add(folder);
    setTimeout(() => resting.delete(folder), REST_MS).unref();
  }
  for (const name of names) {
    const match = NAME.exec(name);
    // A name that is not hidden and has no process id belongs to a background script.
    if (!match || !(match[2] || name.startsWith('.'))) continue;
    unlessExpected(() => {
      const path = join(folder, name);
      const stats = lstatSync(path);
      if (isAbandoned(match, stats)) remove(path, stats);
    });
  }
}

export const isTemporary = (name: string): boolean => NAME.test(name);

export const isPrivateFolder = ({ uid, mode }: Stats): boolean =>
  uid === process.geteuid?.() && (mode & 0o077) === 0;

/** A path in `folder` that is not in use. What killed processes left there is removed first. */
export function temporaryIn(folder: string, { hidden = true } = {}): string {
  sweep(folder);
  return join(folder, `${hidden ? '.' : ''}brine-${ownPidSpace()}-${process.pid}-${randomUUID()}`);
}

/** Makes a temporary folder within `parent` that only this user can enter. */
export function makePrivateFolder(parent: string): string {
  const folder = temporaryIn(parent);
  mkdirSync(folder, 0o700);
  return folder;
}
