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
    name: anyPath,
    target: scalarText,
    force: flag.default(false),
    backupname: unlessBlank(anyPath),
    makedirs: flag.default(false),
    ...ownerParameters,
    mode: optionalMode,
    atomic: flag.default(false),
    inherit_user_and_group: flag.default(false),
    disallow_copy_and_unlink: flag.default(false),
    /** Ignored: Brine always inspects the link itself. */
    follow_symlinks: flag.optional(),
    ...windowsParameters,
  },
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
  summary:
    'Keep a hard link to a file. The owner and dir_mode are for the folders that makedirs makes.',
  args: {
    name: anyPath,
    target: anyPath,
    force: flag.default(false),
    makedirs: flag.default(false),
    ...ownerParameters,
    dir_mode: optionalMode,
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
