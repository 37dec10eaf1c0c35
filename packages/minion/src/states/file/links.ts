import { linkSync, lstatSync, symlinkSync, type Stats } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { BrineError } from '@brine/common/errors/error.ts';
import { str } from '@brine/common/values/repr.ts';
import { flag, scalarText } from '@brine/common/values/schemas.ts';
import { dict, Dict } from '@brine/common/values/value.ts';
import {
  change,
  defineState,
  failed,
  unchanged,
  type Applied,
  type Plan,
} from '../../define/define-state.ts';
import { namedPath } from '../../define/locks.ts';
import { makeFolders } from '../../host/files/folders.ts';
import { groupName, userName, Wanted, withDefaultOwner } from '../../host/files/owner.ts';
import { anyPath, optionalMode, windowsParameters } from '../../host/files/parameters.ts';
import { setPermissions } from '../../host/files/permissions.ts';
import { entryAt, isFolder, linkTarget, statusOf } from '../../host/files/status.ts';
import { move, replaceEntry } from '../../host/files/transfer.ts';
import { unlessBlank } from '../../host/parameters.ts';
import { ownerOf, ownerParameters, requireAbsolute } from './parameters.ts';

export interface Symlink {
  readonly name: string;
  readonly target: string;
  /** The link's owner. The mode applies to the folders that `makedirs` creates. */
  readonly wanted: Wanted;
  readonly makedirs: boolean;
  readonly force: boolean;
  readonly atomic?: boolean;
  readonly disallow_copy_and_unlink?: boolean;
  readonly backupname?: string | undefined;
}

function prepareFolder(name: string, wanted: Wanted, makedirs: boolean, kind: string): void {
  const folder = dirname(name);
  if (makedirs) makeFolders(folder, wanted.permissions());
  if (!isFolder(folder)) throw new BrineError(`Directory ${folder} for ${kind} is not present`);
}

async function planOwnership({ name, wanted }: Symlink, link: Stats): Promise<Plan> {
  const owner = `${wanted.given.user}:${wanted.given.group}`;
  if (wanted.differences(link).size === 0)
    return unchanged(`Symlink ${name} is present and owned by ${owner}`);
  const now = `${await userName(link.uid)}:${await groupName(link.gid)}`;
  const comments = {
    would: `The symlink ${name} is present, but the ownership of the symlink would be changed from ${now} to ${owner}`,
    did: `Set ownership of symlink ${name} to ${owner}`,
  };
  return change(dict({ ownership: now }), comments, () => {
    setPermissions(name, link, wanted.permissions());
    return { changes: dict({ ownership: owner }) };
  });
}

/** The backup path for the entry in the link's way, if any. Throws if it may not be replaced. */
function backupFor(
  { name, target, force, atomic, backupname }: Symlink,
  old: Stats,
): string | undefined {
  if (backupname === undefined) {
    if (force || (atomic && !old.isDirectory())) return undefined;
    const kind = old.isDirectory() ? 'Directory' : old.isFile() ? 'File' : 'File system entry';
    throw new BrineError(`${kind} exists where the symlink ${name} should be`);
  }
  if (!isAbsolute(backupname) && backupname !== basename(backupname)) {
    throw new BrineError(`Backupname must be an absolute path or a file name: ${backupname}`);
  }
  const backup = resolve(dirname(name), backupname);
  if (force || !entryAt(backup)) return backup;
  throw new BrineError(
    `Symlink & backup dest exists and Force not set. ${name} -> ${target} - backup: ${backup}`,
  );
}

export function planSymlink(link: Symlink): Plan | Promise<Plan> {
  const { name, target, wanted } = link;
  const path = resolve(name);
  const [old, oldTarget] = [entryAt(path), linkTarget(path)];
  if (old && oldTarget !== undefined && join(oldTarget, '.') === join(target, '.')) {
    return planOwnership({ ...link, name: path }, old);
  }
  const backup = old && oldTarget === undefined ? backupFor(link, old) : undefined;
  const did = `Created new symlink ${name} -> ${target}`;
  const apply = async (): Promise<Applied> => {
    const permissions = wanted.permissions();
    prepareFolder(path, wanted, link.makedirs, 'symlink');
    await replaceEntry(path, async (staged) => {
      symlinkSync(target, staged);
      setPermissions(staged, lstatSync(staged), permissions);
      if (backup) await move(path, backup, { mayCopy: !link.disallow_copy_and_unlink });
    });
    return { changes: dict({ new: name }) };
  };
  const planned = (changes: Dict, would: string): Plan => change(changes, { would, did }, apply);
  if (!old) return planned(dict({ new: name }), `Symlink ${name} to ${target} is set for creation`);
  if (oldTarget !== undefined)
    return planned(dict({ change: name }), `Link ${name} target is set to be changed to ${target}`);
  const would = `The file or directory ${name} is set for removal to make way for a new symlink targeting ${target}`;
  return planned(dict(), would);
}

export const symlink = defineState({
  summary: 'Keep a symbolic link pointing at a target.',
  args: {
    name: anyPath.describe('The absolute path of the link.'),
    target: scalarText.describe(
      "The path that the link points to. It may be relative to the link's folder, and need not exist.",
    ),
    force: flag
      .default(false)
      .describe(
        'Replace a file or a whole folder that is at `name`, and overwrite whatever is at `backupname`.',
      ),
    backupname: unlessBlank(anyPath).describe(
      'Move a file or folder that is at `name` to this absolute path, or to this name in the same folder.',
    ),
    makedirs: flag
      .default(false)
      .describe("Create the missing folders above the link, with the link's owner."),
    ...ownerParameters,
    mode: optionalMode.describe(
      'The mode of the folders that `makedirs` creates. A link has no mode of its own.',
    ),
    atomic: flag
      .default(false)
      .describe(
        'Replace a file that is at `name`, as `force` does, but not a folder. A link is always replaced atomically.',
      ),
    inherit_user_and_group: flag
      .default(false)
      .describe('Without `user` or `group`, keep the owner and group of the existing link.'),
    disallow_copy_and_unlink: flag
      .default(false)
      .describe(
        'Fail if `backupname` is on another file system, rather than copy the old file there.',
      ),
    follow_symlinks: flag.optional().describe('Ignored. Brine always inspects the link itself.'),
    ...windowsParameters,
    user: ownerParameters.user.describe(
      'The user who should own the link. Without it, the user that Brine runs as.',
    ),
    group: ownerParameters.group.describe(
      'The group that the link should have. Without it, the primary group of `user`.',
    ),
  },
  differences: [
    'A link that points elsewhere is repointed, atomically. Salt 3006.0 fails without `force`.',
    'With `force`, a folder at `name` is replaced. Salt 3006.0 fails.',
    "A dry run with an unknown user reports a pending change, since an earlier state may add the user. Salt's fails.",
    "A dry run predicts what happens to a link or folder that is in the way. Salt's may contradict the real run.",
  ],
  links: (state) =>
    namedPath({ name: state.get('name') }).map((path) => ({
      path,
      target: str(state.get('target') ?? ''),
    })),
  async plan(args) {
    requireAbsolute(args.name);
    let { user, group } = ownerOf(args);
    const old = entryAt(args.name);
    if (args.inherit_user_and_group && old?.isSymbolicLink()) {
      user ??= await userName(old.uid);
      group ??= await groupName(old.gid);
    }
    const wanted = await Wanted.of(await withDefaultOwner({ user, group, mode: args.mode }));
    return planSymlink({ ...args, wanted });
  },
});

export const hardlink = defineState({
  summary: 'Keep a hard link to a file.',
  args: {
    name: anyPath.describe('The absolute path of the link.'),
    target: anyPath.describe('The absolute path of the existing file to link to.'),
    force: flag
      .default(false)
      .describe(
        'Replace a file at `name` that has no other hard link. One that has others is replaced in any case.',
      ),
    makedirs: flag.default(false).describe('Create the missing folders above the link.'),
    ...ownerParameters,
    dir_mode: optionalMode.describe('The mode of the folders that `makedirs` creates.'),
    user: ownerParameters.user.describe(
      'The owner of the folders that `makedirs` creates. The file keeps its own.',
    ),
    group: ownerParameters.group.describe(
      'The group of the folders that `makedirs` creates. The file keeps its own.',
    ),
  },
  async plan(args) {
    const { name, target } = args;
    for (const path of [name, target]) requireAbsolute(path);
    const [old, file] = [statusOf(name), statusOf(target)];
    if (!file) return failed(`Target ${target} for hard link does not exist`);
    if (file.isDirectory()) return failed(`Unable to hard link from directory ${target}`);
    if (old?.isDirectory()) return failed(`Unable to hard link to directory ${name}`);
    if (old?.ino === file.ino && old.dev === file.dev) {
      return unchanged(`Target of hard link ${name} is already pointing to ${target}`);
    }
    const plain = old?.nlink === 1;
    if (plain && !args.force) return failed(`File exists where the hard link ${name} should be`);
    const wanted = await Wanted.of(
      await withDefaultOwner({ ...ownerOf(args), mode: args.dir_mode }),
    );
    const comments = {
      would: `Hard link ${name} to ${target} is set for creation`,
      did: `${old && !plain ? 'Set target of' : 'Created new'} hard link ${name} -> ${target}`,
    };
    return change(dict(plain ? {} : old ? { change: name } : { new: name }), comments, async () => {
      prepareFolder(name, wanted, args.makedirs, 'hard link');
      await replaceEntry(name, (staged) => linkSync(target, staged));
      const forced = plain ? 'File for hard link was forcibly replaced' : undefined;
      return { changes: dict({ forced, new: name }) };
    });
  },
});
