import { mkdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { contentOf } from './content.ts';
import { permissionsLike } from './permissions.ts';

/** Copies a file, with its owner and mode, to `backup`. */
export function saveBackup(path: string, backup: string): Promise<void> {
  const kept = permissionsLike(statSync(path));
  return writeAtomic(backup, contentOf({ path }), { ...kept, followLinks: false });
}

/** Keeps a dated copy of a file under the cache's `file_backup`. */
export function saveMinionBackup(path: string, cachedir: string): Promise<void> {
  const backup = join(cachedir, 'file_backup', `${path}_${new Date().toISOString()}`);
  // The file may have owed its privacy to its folder.
  mkdirSync(dirname(backup), { recursive: true, mode: 0o700 });
  return saveBackup(path, backup);
}
