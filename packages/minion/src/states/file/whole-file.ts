import { rmSync, statSync, type Stats } from 'node:fs';
import { dirname } from 'node:path';
import { BrineError } from '@brine/common/errors/error.ts';
import { linkEnd, writeAtomic } from '@brine/common/files/atomic-write.ts';
import { checkLinkOwners } from '@brine/common/files/link-owners.ts';
import { temporaryIn } from '@brine/common/files/temporary.ts';
import { scratchFolder } from '@brine/common/process/full-disk.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import {
  change,
  failed,
  unchanged,
  type Plan,
  type StateContext,
} from '../../define/define-state.ts';
import { runCommand } from '../../host/command.ts';
import { saveMinionBackup } from '../../host/files/backup.ts';
import { contentOf, holds, sizeOf, type Body } from '../../host/files/content.ts';
import { isCosmetic, type Ignored } from '../../host/files/cosmetic.ts';
import { fileDiffStandIn, WITHHELD, type Asked } from '../../host/files/diff-privacy.ts';
import { describeChange } from '../../host/files/diff.ts';
import { makeFolders } from '../../host/files/folders.ts';
import type { Wanted } from '../../host/files/owner.ts';
import { folderModeFor, setPermissions, type Permissions } from '../../host/files/permissions.ts';
import { entryAt, isFile, isFolder, modeText, permissionsOf } from '../../host/files/status.ts';

/** A file as a state wants it. */
export interface WholeFile extends Asked, Ignored {
  readonly name: string;
  /** Absent when any content will do. */
  readonly body: Body | undefined;
  /** Salt then reports a new file's mode even when none was asked for. */
  readonly fromSource?: boolean;
  readonly wanted: Wanted;
  readonly makedirs: boolean;
  readonly dir_mode?: number | undefined;
  readonly follow_symlinks?: boolean;
  readonly backup?: string | undefined;
  readonly new_file_diff?: boolean;
  readonly check_cmd?: readonly string[] | undefined;
  readonly tmp_dir?: string | undefined;
  readonly tmp_ext?: string | undefined;
}

const MAY_DIFFER = 'Note: No changes made, actual changes may\nbe different due to other states.';

/** What the result says in place of the file's content, if it may not be shown. */
export const standInFor = (
  file: Omit<WholeFile, 'body'>,
  context: StateContext,
): string | undefined => fileDiffStandIn(context, file, file.name, file.wanted.given.mode);

async function runCheck(
  command: string,
  candidate: string,
  file: WholeFile,
  context: StateContext,
): Promise<void> {
  const script = `${command.trimEnd()} "$1"`;
  const ran = await runCommand(context, ['/bin/sh', '-c', script, 'sh', candidate]);
  if (ran.retcode === 0) return;
  // The command's output may quote the file, so it is hidden whenever the diff is.
  const standIn = standInFor(file, context);
  const said = standIn ? [standIn === WITHHELD && standIn] : [ran.stdout, ran.stderr];
  throw new BrineError(['check_cmd execution failed', ...said.filter(Boolean)].join('\n'));
}

async function checkCandidate(
  file: WholeFile,
  body: Body,
  { mode = 0o600, ...owner }: Permissions,
  context: StateContext,
): Promise<void> {
  const candidate =
    temporaryIn(file.tmp_dir ?? scratchFolder(), { hidden: false }) + (file.tmp_ext ?? '');
  // The real file may be protected only by its folder, so only the owner may read this copy.
  const options = { ...owner, mode: mode & 0o700, durable: false, followLinks: false };
  await writeAtomic(candidate, contentOf(body), options);
  try {
    for (const command of file.check_cmd ?? []) await runCheck(command, candidate, file, context);
  } finally {
    rmSync(candidate, { force: true });
  }
}

async function write(file: WholeFile, path: string, context: StateContext): Promise<void> {
  const { body = Buffer.alloc(0) } = file;
  const permissions = file.wanted.permissions();
  const folder = dirname(path);
  if (!file.makedirs && !isFolder(folder)) throw new BrineError('Parent directory not present');
  if (file.check_cmd?.length) await checkCandidate(file, body, permissions, context);
  makeFolders(folder, { ...permissions, mode: file.dir_mode ?? folderModeFor(permissions.mode) });
  const backup = file.backup ?? context.config.backup_mode;
  if (backup && entryAt(path)?.isFile()) await saveMinionBackup(linkEnd(path), context.config);
  await writeAtomic(path, contentOf(body), { ...permissions, followLinks: false });
}

export const commentsFor = (name: string): { would: string; did: string } => ({
  would: `The file ${name} is set to be changed\n${MAY_DIFFER}`,
  did: `File ${name} updated`,
});

const describeNew = (body: Body): string =>
  sizeOf(body) > 0 ? describeChange(Buffer.alloc(0), body) : 'New file';

/** The plan for a file that is not there. `clear` makes way for it. */
export function planNewFile(
  file: WholeFile,
  path: string,
  context: StateContext,
  clear?: () => void,
): Plan {
  const { name, body, wanted } = file;
  const diff =
    body && file.new_file_diff ? (standInFor(file, context) ?? describeNew(body)) : undefined;
  return change(
    dict(diff === undefined ? { newfile: name } : { diff }),
    commentsFor(name),
    async () => {
      clear?.();
      await write(file, path, context);
      const told = file.fromSource ? wanted.withMode(permissionsOf(statSync(path))) : wanted;
      const made = dict(body ? { diff: diff ?? 'New file' } : { new: `file ${name} created` });
      const changes = new Dict([...made, ...told.differencesWhenNew(0o600)]);
      return body ? { changes } : { changes, comment: 'Empty file' };
    },
  );
}

function planPermissions({ name, wanted, body }: WholeFile, path: string, old: Stats): Plan {
  const changes = wanted.differences(old);
  if (changes.size === 0)
    return unchanged(
      `File ${name} is in the correct state`,
      `The file ${name} is in the correct state`,
    );
  const comments = commentsFor(name);
  const { mode } = wanted.given;
  if (!body && mode !== undefined && changes.has('mode')) {
    comments.would = `File ${name} will be updated with permissions ${modeText(mode)} from its current state of ${modeText(permissionsOf(old))}`;
  }
  return change(changes, comments, () => setPermissions(path, old, wanted.permissions()));
}

export function planWholeFile(file: WholeFile, context: StateContext): Plan {
  const { name, body, wanted } = file;
  if (isFolder(name)) return failed(`Specified target ${name} is a directory`);
  checkLinkOwners(file.follow_symlinks === false ? dirname(name) : name);
  const path = file.follow_symlinks === false ? name : linkEnd(name);
  const old = entryAt(path);
  if (!old) return planNewFile(file, path, context);
  if (!body || (old.isFile() && holds(path, body))) return planPermissions(file, path, old);
  let diff: string;
  if (old.isSymbolicLink() && (!isFile(path) || holds(path, body)))
    diff = 'Replace symbolic link with regular file';
  else if (!isFile(path)) return failed(`Specified target ${name} is not a regular file`);
  else diff = standInFor(file, context) ?? describeChange({ path }, body);
  const changes = new Dict([['diff', diff], ...wanted.differences(old)]);
  const cosmetic = changes.size === 1 && old.isFile() && isCosmetic({ path }, body, file);
  return change(changes, { ...commentsFor(name), cosmetic }, () => write(file, path, context));
}
