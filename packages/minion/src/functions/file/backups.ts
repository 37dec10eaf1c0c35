import { rmSync, statSync } from 'node:fs';
import { BrineError } from '@brine/common/errors/error.ts';
import { linkEnd, writeAtomic } from '@brine/common/files/atomic-write.ts';
import { whole } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { defineFunction } from '../../define/define-function.ts';
import { listBackups, saveMinionBackup, type Backup } from '../../host/files/backup.ts';
import { contentOf } from '../../host/files/content.ts';
import { anyPath } from '../../host/files/parameters.ts';
import { permissionsLike } from '../../host/files/permissions.ts';
import { isFile } from '../../host/files/status.ts';

/** A backup is kept under the name of the file that was written, and not of a link to it. */
const realPath = anyPath.transform(linkEnd).describe('The path of the original file.');
const oneBackup = {
  path: realPath,
  backup_id: whole.describe("The backup's number in `file.list_backups`. The newest is 0."),
};

function describe({ path, time }: Backup): Dict {
  const fraction = String(time.getMilliseconds()).padStart(3, '0');
  return dict({
    'Backup Time': `${time.toDateString()} ${time.toTimeString().slice(0, 8)}.${fraction}000`,
    Size: statSync(path).size,
    Location: path,
  });
}

async function findBackup(path: string, id: number, { config }: Context): Promise<string> {
  const backup = (await listBackups(path, config))[id];
  if (!backup) throw new BrineError(`backup_id '${id}' does not exist for ${path}`);
  return backup.path;
}

export const list_backups = defineFunction({
  summary:
    'List the copies of a file that `backup: minion` has kept, with the time, size and path of each. The newest has the number 0.',
  args: { path: realPath, limit: whole.optional().describe('List only this many of the newest.') },
  effect: 'reads-host',
  async run({ path, limit }, { config }) {
    const backups = (await listBackups(path, config)).slice(0, limit);
    return new Dict(backups.map((backup, id) => [id, describe(backup)]));
  },
});

export const restore_backup = defineFunction({
  summary:
    "Put a backup's content back in a file, after making a backup of what the file holds now. The file keeps its present owner and mode.",
  args: oneBackup,
  differences: ['An unknown `backup_id` is an error. Salt returns `result: False`.'],
  effect: 'changes-host',
  async run({ path, backup_id }, context) {
    const backup = await findBackup(path, backup_id, context);
    const exists = isFile(path);
    if (exists) await saveMinionBackup(path, context.config);
    const permissions = exists ? {} : permissionsLike(statSync(backup));
    await writeAtomic(path, contentOf({ path: backup }), { ...permissions, keepLinks: true });
    return dict({ result: true, comment: `Successfully restored ${backup} to ${path}` });
  },
});

export const delete_backup = defineFunction({
  summary: 'Remove one backup of a file.',
  args: oneBackup,
  differences: ['An unknown `backup_id` is an error. Salt returns `result: False`.'],
  effect: 'changes-host',
  async run({ path, backup_id }, context) {
    const backup = await findBackup(path, backup_id, context);
    rmSync(backup);
    return dict({ result: true, comment: `Successfully removed ${backup}` });
  },
});

export const remove_backup = delete_backup;
