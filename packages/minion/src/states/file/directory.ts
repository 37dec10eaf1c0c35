import { dirname, resolve } from 'node:path';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { linkEnd } from '@brine/common/files/atomic-write.ts';
import { isWithin } from '@brine/common/files/is-within.ts';
import { checkLinkOwners } from '@brine/common/files/link-owners.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { str } from '@brine/common/values/repr.ts';
import { flag, whole } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import {
  change,
  defineState,
  failed,
  unchanged,
  type Change,
  type Plan,
  type StateContext,
} from '../../define/define-state.ts';
import { makeFolders, removePath, walk, type Entry } from '../../host/files/folders.ts';
import { Wanted } from '../../host/files/owner.ts';
import { anyPath, optionalMode, windowsParameters } from '../../host/files/parameters.ts';
import { pathPatterns } from '../../host/files/path-patterns.ts';
import { setPermissions } from '../../host/files/permissions.ts';
import { entryAt, isFolder, isLink, statusOf } from '../../host/files/status.ts';
import { move } from '../../host/files/transfer.ts';
import { unlessBlank } from '../../host/parameters.ts';
import { findStale, type Stale } from './clean.ts';
import { ownerOf, ownerParameters, requireAbsolute } from './parameters.ts';

const parameters = {
  name: anyPath.describe('The absolute path of the folder.'),
  ...ownerParameters,
  mode: optionalMode.describe('Another name for `dir_mode`, which wins if both are given.'),
  dir_mode: optionalMode.describe(
    "The mode of the folder, such as `'0755'`. With `recurse: [mode]`, also of the folders in it.",
  ),
  file_mode: optionalMode.describe(
    "The mode of the files in the folder, with `recurse: [mode]`. Without it, they get the folder's mode.",
  ),
  recurse: unlessBlank(
    z.array(z.enum(['user', 'group', 'mode', 'ignore_files', 'ignore_dirs', 'silent'])),
  ).describe(
    'What to set on everything in the folder too: any of `user`, `group` and `mode`. Add `ignore_files` or `ignore_dirs` to skip those, and `silent` to leave each path out of the changes.',
  ),
  max_depth: whole
    .optional()
    .describe(
      'How many levels of subfolders `recurse` enters. With 0 it changes only the files directly in the folder. It cannot be combined with `clean`.',
    ),
  makedirs: flag
    .default(false)
    .describe('Create the missing folders above it, with the same owner and mode.'),
  clean: flag
    .default(false)
    .describe(
      "Remove everything in the folder, except what `exclude_pat` matches and what the `file` states in this state's `require` manage.",
    ),
  exclude_pat: pathPatterns.describe(
    'The paths that `clean` keeps, relative to the folder: globs, or regular expressions after `E@`.',
  ),
  follow_symlinks: flag
    .default(false)
    .describe(
      "If `name` is a link to a folder, set that folder's owner and mode. It also makes `recurse` leave links alone, rather than change their owner.",
    ),
  force: flag
    .default(false)
    .describe(
      'Replace a file or link at `name` with a folder, and overwrite whatever is at `backupname`.',
    ),
  backupname: unlessBlank(anyPath).describe(
    "Move a file or link that is in the folder's way to this path, which may be relative to the parent of `name`.",
  ),
  allow_symlink: flag
    .default(true)
    .describe(
      'Accept a link to a folder at `name`. With False, such a link fails the state, unless `force` or `backupname` is given.',
    ),
  children_only: flag
    .default(false)
    .describe(
      'Leave the owner and mode of an existing folder alone, and apply `recurse` only to what it holds.',
    ),
  ...windowsParameters,
  user: ownerParameters.user.describe(
    'The user who should own the folder. Without it, an existing folder keeps its owner.',
  ),
  group: ownerParameters.group.describe(
    'The group that the folder should have. Without it, an existing folder keeps its group.',
  ),
};

type Directory = Arguments<typeof parameters>;

interface Fix extends Pick<Entry, 'path' | 'stats'> {
  readonly wanted: Wanted;
  /** What `changes` calls it, where that is not its path. */
  readonly label?: string;
}

function describe(changes: Dict): string {
  const lines = [...changes].flatMap(([path, details]) =>
    details instanceof Dict
      ? Array.from(details, ([key, value]) => `${str(path)}: ${str(key)} - ${str(value)}\n`)
      : [],
  );
  return `The following files will be changed:\n${lines.join('')}`;
}

/** The plan for a folder that is not there. `clear` makes way for it. */
export function planNewFolder(
  name: string,
  wanted: Wanted,
  makedirs: boolean,
  clear?: () => void | Promise<void>,
): Change {
  const changes = new Dict([[name, dict({ directory: 'new' })]]);
  const comments = { would: describe(changes), did: `Directory ${name} created` };
  return change(changes, comments, async () => {
    const permissions = wanted.permissions();
    if (!makedirs && !isFolder(dirname(name)))
      throw new BrineError(`No directory to create ${name} in`);
    await clear?.();
    makeFolders(name, permissions);
  });
}

function planInPlaceOf(name: string, args: Directory, wanted: Wanted): Plan {
  const { backupname, force } = args;
  const kind = statusOf(name)?.isFile() || !isLink(name) ? 'File' : 'Symlink';
  if (backupname !== undefined) {
    const backup = resolve(dirname(name), backupname);
    if (entryAt(backup) && !force)
      return failed(`File exists where the backup target ${backup} should go`);
    const plan = planNewFolder(name, wanted, false, () => move(name, backup));
    const predicted = dict({
      forced: entryAt(backup) && `Existing file at backup path ${backup} would be removed`,
      backup: `${name} would be renamed to ${backup}`,
    });
    return { ...plan, predict: () => ({ changes: new Dict([...predicted, ...plan.changes]) }) };
  }
  if (!force) return failed(`Specified location ${name} exists and is a ${kind.toLowerCase()}`);
  const plan = planNewFolder(name, wanted, false, () => removePath(name));
  const told = (verb: string): Dict =>
    new Dict([['forced', `${kind} ${verb} forcibly replaced`], ...plan.changes]);
  return change(told('would be'), { would: plan.would, did: plan.did }, async () => {
    await plan.apply();
    return { changes: told('was') };
  });
}

async function findFixesWithin(
  name: string,
  args: Directory,
  context: StateContext,
): Promise<Fix[]> {
  const asked = new Set(args.recurse);
  if (asked.size === 0) return [];
  const { user, group } = ownerOf(args);
  const owner = await Wanted.of({
    user: asked.has('user') ? user : undefined,
    group: asked.has('group') ? group : undefined,
  });
  const folderMode = args.dir_mode ?? args.mode;
  const [forFolders, forFiles] = asked.has('mode')
    ? [owner.withMode(folderMode), owner.withMode(args.file_mode ?? folderMode)]
    : [owner, owner];
  const deepest = args.max_depth ?? Infinity;
  const fixes: Fix[] = [];
  for (const { path, stats, depth } of walk(name, deepest + 1)) {
    const linked = stats.isSymbolicLink();
    const folder = linked ? isFolder(path) : stats.isDirectory();
    if (asked.has(folder ? 'ignore_dirs' : 'ignore_files') || (folder && depth > deepest)) continue;
    const wanted = folder ? forFolders : forFiles;
    if (linked && args.follow_symlinks) {
      // A link's target inside the folder is visited by the walk anyway.
      if (statusOf(path) && !isWithin(linkEnd(name), linkEnd(path))) {
        context.warn(`${path} leads out of ${name}, and was not followed`);
      }
    } else if (wanted.differences(stats).size > 0) fixes.push({ path, stats, wanted });
  }
  return fixes;
}

/** The fix that a folder itself needs, if any. */
export function fixesFor(label: string, wanted: Wanted, follow = false): Fix[] {
  const path = follow ? linkEnd(label) : label;
  const stats = entryAt(path);
  return stats && wanted.differences(stats).size > 0 ? [{ path, label, stats, wanted }] : [];
}

/** The plan for a folder that is there. */
export function planFixes(
  name: string,
  fixes: readonly Fix[],
  stale: Stale = { all: [], outermost: [] },
  silent = false,
): Plan {
  const changes = new Dict(
    fixes.map(({ path, label = path, stats, wanted }) => [label, wanted.differences(stats)]),
  );
  const overall = new Dict(fixes.flatMap(({ stats, wanted }) => [...wanted.differences(stats)]));
  for (const path of stale.all) changes.set(path, dict({ removed: 'Removed due to clean' }));
  if (changes.size === 0) return unchanged(`The directory ${name} is in the correct state`);
  const cleans = stale.all.length > 0;
  const did = cleans ? `Files cleaned from directory ${name}` : `Directory ${name} updated`;
  const shown = silent ? dict({ recursion: 'Changes silenced' }) : changes;
  return change(changes, { would: describe(changes), did }, () => {
    const steps = fixes.map((fix) => ({ ...fix, permissions: fix.wanted.permissions() }));
    for (const { path, stats, permissions } of steps) setPermissions(path, stats, permissions);
    for (const path of stale.outermost) removePath(path);
    if (cleans) overall.set('removed', stale.outermost);
    return { changes: new Dict([...shown, ...overall]) };
  });
}

function checkArguments(args: Directory, context: StateContext): void {
  requireAbsolute(args.name);
  if (args.clean && args.max_depth !== undefined)
    throw new BrineError('Cannot specify both max_depth and clean');
  if (args.recurse?.includes('ignore_files') && args.recurse.includes('ignore_dirs')) {
    throw new BrineError(
      'Must not specify "recurse" options "ignore_files" and "ignore_dirs" at the same time.',
    );
  }
  for (const kind of ['user', 'group'] as const) {
    if (args.recurse?.includes(kind) && ownerOf(args)[kind] === undefined) {
      context.warn(
        `${kind} not specified, but configured as a target for recursive ownership management`,
      );
    }
  }
}

export const directory = defineState({
  summary:
    'Keep a folder with a given owner and mode. It can also set those of everything in the folder, and remove what no state manages.',
  args: parameters,
  differences: [
    "A dry run with `backupname` changes nothing. Salt's moves the file.",
    "A dry run predicts what happens to a file or link that is in the way. Salt's may contradict the real run.",
    "When `recurse` changes the owner of a symbolic link, only the link changes. Salt sets the link's target to mode 777.",
    'With `recurse` and `follow_symlinks`, a link that leads out of the folder is skipped with a warning. Salt follows it.',
    'If `name` is a link to a folder with the wrong owner or mode, the state fails without `follow_symlinks`. Salt succeeds and leaves the folder as it is.',
    '`max_depth` also limits which files change. Salt changes files at every depth.',
    "The folder's own mode is set even if `recurse` lacks `mode`. Salt then does not notice a wrong mode.",
    '`recurse: [user]` with no `user` draws a warning, and so does `group`. Salt fails whenever something else changes.',
    '`clean` keeps a file that `exclude_pat` matches, and the folders above it. Salt removes the file with its folder.',
    '`clean` also keeps the files of states that are required by ID, glob or `sls`. Salt keeps only those required as `file: NAME`.',
    'If the parent folder is missing, the failed state reports no changes. Salt lists the folder as new.',
    "With `children_only`, the folder's own mode is left out of the changes. Salt reports it as changed in every run.",
    "`removed` is sorted by name. In Salt it has the file system's order.",
  ],
  async plan(args, context) {
    checkArguments(args, context);
    const name = resolve(args.name);
    checkLinkOwners(args.force || !args.allow_symlink ? dirname(name) : name);
    const wanted = await Wanted.of({ ...ownerOf(args), mode: args.dir_mode ?? args.mode });
    if (!entryAt(name)) return planNewFolder(name, wanted, args.makedirs);
    if (!isFolder(name) || (isLink(name) && (args.force || !args.allow_symlink))) {
      return planInPlaceOf(name, args, wanted);
    }
    if (isLink(name) && !args.follow_symlinks && fixesFor(name, wanted, true).length > 0) {
      return failed(
        `${name} is a symbolic link to a folder that has another owner or mode. To set them there, add follow_symlinks: True.`,
      );
    }
    const fixes = [
      ...(args.children_only ? [] : fixesFor(name, wanted, args.follow_symlinks)),
      ...(await findFixesWithin(name, args, context)),
    ];
    const stale = args.clean ? findStale(name, [], args.exclude_pat, context) : undefined;
    return planFixes(name, fixes, stale, args.recurse?.includes('silent'));
  },
});
