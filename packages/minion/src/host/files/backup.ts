import { chmodSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { unlessMissing } from '@brine/common/errors/error.ts';
import type { Folders } from '@brine/common/config/shared.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { contentOf } from './content.ts';
import { removePath, walk } from './folders.ts';
import { isFolder } from './status.ts';

const STAMP = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/;

type Places = Pick<Folders, 'cachedir' | 'data_dir'>;

export interface Backup {
  readonly path: string;
  readonly time: Date;
}

/** Copies a file to `backup` with mode 0600, since the file may be made private later. */
export function saveBackup(path: string, backup: string): Promise<void> {
  const { uid, gid } = statSync(path);
  return writeAtomic(backup, contentOf({ path }), { uid, gid, mode: 0o600, followLinks: false });
}

function saveInFolder(path: string, backup: string): Promise<void> {
  // The original may be protected only by its folder's mode, so this folder is private.
  mkdirSync(dirname(backup), { recursive: true, mode: 0o700 });
  return saveBackup(path, backup);
}

/** The folder of the minion's backups. Any that an earlier release left in the cache are moved to it. */
export async function backupFolder({ cachedir, data_dir }: Places): Promise<string> {
  const [cached, folder] = [join(cachedir, 'file_backup'), join(data_dir, 'file_backup')];
  if (cached === folder || !isFolder(cached)) return folder;
  chmodSync(cached, 0o700);
  for (const { path, stats } of walk(cached)) {
    if (stats.isFile()) await saveInFolder(path, join(folder, relative(cached, path)));
  }
  removePath(cached);
  return folder;
}

/** Keeps a dated copy of a file among the minion's backups. */
export async function saveMinionBackup(path: string, places: Places): Promise<void> {
  const [newest] = await listBackups(path, places);
  // Two states may replace one file within a millisecond.
  const time = new Date(Math.max(Date.now(), (newest?.time.getTime() ?? 0) + 1));
  await saveInFolder(path, join(await backupFolder(places), `${path}_${time.toISOString()}`));
}

/** A file's backups, newest first. */
export async function listBackups(path: string, places: Places): Promise<Backup[]> {
  const folder = join(await backupFolder(places), dirname(path));
  const prefix = `${basename(path)}_`;
  return (unlessMissing(() => readdirSync(folder)) ?? [])
    .filter((name) => name.startsWith(prefix) && STAMP.test(name.slice(prefix.length)))
    .sort()
    .reverse()
    .map((name) => ({ path: join(folder, name), time: new Date(name.slice(prefix.length)) }));
}
