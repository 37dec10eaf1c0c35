// A part of the pack itself, which the launcher runs when the pack's code was made by another Node.
import {
  closeSync,
  fchmodSync,
  fstatSync,
  fsyncSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statfsSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { cachedDataVersionTag } from 'node:v8';
import { lengthOfPack, recompilePack } from './pack-file.mjs';

/** Other copies are removed at this age. One that is still in use is then made again. */
const KEPT_MS = 7 * 86_400_000;

const statOf = (path) => statSync(path, { throwIfNoEntry: false });

const COPY_NAME = /^[\da-f]{16}-v[\w.-]+\.pack(\.\d+)?$/;

/** Under `sudo -E` the home is another user's, and root must not run or write what that user chooses. */
function isTrusted(path) {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (![0, process.geteuid()].includes(stats?.uid ?? 0)) return false;
  if (stats?.isSymbolicLink() && !isTrusted(realpathSync(path))) return false;
  return path === dirname(path) || isTrusted(dirname(path));
}

function makeCopy(path, pack) {
  const folder = dirname(path);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const name of readdirSync(folder).filter((each) => COPY_NAME.test(each))) {
    const other = join(folder, name);
    if (statOf(other)?.mtimeMs < Date.now() - KEPT_MS) rmSync(other, { force: true });
  }
  const { bavail, bsize } = statfsSync(folder);
  if (bavail * bsize < 2 * fstatSync(pack).size) return;
  const temporary = `${path}.${process.pid}`;
  // Opened first, so that a folder which cannot be written costs no compile.
  const file = openSync(temporary, 'wx');
  try {
    writeFileSync(file, recompilePack(readFileSync(`/proc/self/fd/${pack}`)));
    fsyncSync(file);
    // The master's children read it through a descriptor, as another user.
    fchmodSync(file, 0o644);
    renameSync(temporary, path);
  } finally {
    closeSync(file);
    rmSync(temporary, { force: true });
  }
}

/**
 * Opens this user's copy of the open `pack`, with code for this Node and its flags, and makes it if
 * there is none. Gives undefined where the user has no cache, as the pack then still runs from source.
 */
export function openRecompiled(pack, id) {
  try {
    const folder = resolve(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'brine');
    const path = join(folder, `${id}-${process.version}-${cachedDataVersionTag()}.pack`);
    if (!isTrusted(path)) return undefined;
    if (!statOf(path)) makeCopy(path, pack);
    const copy = openSync(path, 'r');
    const { uid, size } = fstatSync(copy);
    if (uid === process.geteuid() && size === lengthOfPack(copy)) return copy;
    // The next start makes it again.
    rmSync(path);
    closeSync(copy);
  } catch (error) {
    if (!error.syscall) throw error;
  }
  return undefined;
}
