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
  name: anyPath,
  ...ownerParameters,
  mode: optionalMode,
  dir_mode: optionalMode,
  file_mode: optionalMode,
  recurse: unlessBlank(
    z.array(z.enum(['user', 'group', 'mode', 'ignore_files', 'ignore_dirs', 'silent'])),
  ),
  max_depth: whole.optional(),
  makedirs: flag.default(false),
  clean: flag.default(false),
  exclude_pat: pathPatterns,
  follow_symlinks: flag.default(false),
  force: flag.default(false),
  backupname: unlessBlank(anyPath),
  allow_symlink: flag.default(true),
  children_only: flag.default(false),
  ...windowsParameters,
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
  summary: 'Keep a folder, with its owner and mode, and if asked those of all that it holds.',
  args: parameters,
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
