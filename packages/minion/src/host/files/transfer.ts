import { lstatSync, realpathSync, renameSync, rmdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { BrineError, hasCode } from '@brine/common/errors/error.ts';
import { linkEnd } from '@brine/common/files/atomic-write.ts';
import { isWithin } from '@brine/common/files/is-within.ts';
import { makePrivateFolder } from '@brine/common/files/temporary.ts';
import { runChecked } from '@brine/common/process/run.ts';
import { removePath, walk, withPrivateFolder } from './folders.ts';
import { setPermissions, type Permissions } from './permissions.ts';
import { entryAt } from './status.ts';

/** Renames within one file system. The old entry is deleted only after the rename succeeds. */
function swapIn(from: string, path: string): void {
  const old = entryAt(path);
  if (!old || !(old.isDirectory() || lstatSync(from).isDirectory())) return renameSync(from, path);
  const folder = makePrivateFolder(dirname(path));
  const aside = join(folder, 'old');
  try {
    renameSync(path, aside);
    renameSync(from, path);
  } catch (error) {
    if (entryAt(aside)) renameSync(aside, path);
    rmdirSync(folder);
    throw error;
  }
  removePath(folder);
}

/** Has `make` build an entry in a private folder, and then renames it over `path`. */
export function replaceEntry(
  path: string,
  make: (staged: string) => void | Promise<void>,
): Promise<void> {
  return withPrivateFolder(dirname(path), async (folder) => {
    const staged = join(folder, 'new');
    await make(staged);
    swapIn(staged, path);
  });
}

function refuseOverlap(from: string, to: string): void {
  const [one = '', other = ''] = [from, to].map((p) => join(linkEnd(dirname(p)), basename(p)));
  if (isWithin(one, other) || isWithin(other, one)) {
    throw new BrineError(`"${from}" and "${to}" are the same, or one lies within the other`);
  }
}

/** Moves a file, link or folder over whatever is at `to`, also between file systems. */
export async function move(from: string, to: string, { mayCopy = true } = {}): Promise<void> {
  refuseOverlap(from, to);
  try {
    swapIn(from, to);
  } catch (error) {
    if (!hasCode(error, 'EXDEV')) throw error;
    if (!mayCopy)
      throw new BrineError(
        `${to} is on another file system than ${from}, and copying is not allowed`,
      );
    await replaceEntry(to, async (staged) => {
      await runChecked(['cp', '-a', '--', from, staged]);
    });
    removePath(from);
  }
}

/** Copies a folder over `to`. The owner is set recursively, the mode only on the top folder. */
export function copyFolder(from: string, to: string, wanted: Permissions): Promise<void> {
  const real = realpathSync.native(from);
  refuseOverlap(real, to);
  return replaceEntry(to, async (staged) => {
    await runChecked(['cp', '-RP', '--preserve=mode,timestamps', '--', real, staged]);
    const owner = { uid: wanted.uid, gid: wanted.gid };
    for (const { path, stats } of walk(staged)) setPermissions(path, stats, owner);
    setPermissions(staged, lstatSync(staged), wanted);
  });
}
