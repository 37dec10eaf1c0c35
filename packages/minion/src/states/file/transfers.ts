import { basename, dirname, join, resolve } from 'node:path';
import { BrineError } from '@brine/common/errors/error.ts';
import { linkEnd, writeAtomic } from '@brine/common/files/atomic-write.ts';
import { isWithin } from '@brine/common/files/is-within.ts';
import { flag } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { change, defineState, failed, unchanged, type Plan } from '../../define/define-state.ts';
import { contentOf } from '../../host/files/content.ts';
import { makeFolders } from '../../host/files/folders.ts';
import { Wanted, withDefaultOwner } from '../../host/files/owner.ts';
import { anyPath, optionalMode } from '../../host/files/parameters.ts';
import { folderModeFor, type Permissions } from '../../host/files/permissions.ts';
import { entryAt, isFolder, permissionsOf, statusOf } from '../../host/files/status.ts';
import { copyFolder, move, replaceEntry } from '../../host/files/transfer.ts';
import { ownerOf, ownerParameters, requireAbsolute } from './parameters.ts';

const parameters = {
  name: anyPath,
  source: anyPath,
  force: flag.default(false),
  makedirs: flag.default(false),
};

const leftAlone = (name: string): Plan =>
  unchanged(`The target file "${name}" exists and will not be overwritten`);

function prepareFolder(name: string, makedirs: boolean, permissions?: Permissions): void {
  const folder = dirname(name);
  if (makedirs) makeFolders(folder, permissions);
  if (!isFolder(folder)) throw new BrineError(`The target directory ${folder} is not present`);
}

export const copy = defineState({
  summary: 'Copy a local file or folder, if the destination is missing or with force.',
  args: {
    ...parameters,
    preserve: flag.default(false),
    ...ownerParameters,
    mode: optionalMode,
    dir_mode: optionalMode,
    subdir: flag.default(false),
  },
  async plan(args) {
    const { source, preserve } = args;
    requireAbsolute(args.name);
    const original = statusOf(source);
    if (!original) return failed(`Source file "${source}" is not present`);
    const name = args.subdir && isFolder(args.name) ? join(args.name, basename(source)) : args.name;
    if (entryAt(name) && !args.force) return leftAlone(name);
    const path = resolve(name);
    if (entryAt(path)?.isDirectory() && isWithin(linkEnd(path), linkEnd(source))) {
      return failed(`"${name}" holds "${source}", and cannot be replaced by it`);
    }
    const mode = (preserve ? undefined : args.mode) ?? permissionsOf(original);
    const owner = preserve
      ? { user: original.uid, group: original.gid }
      : await withDefaultOwner(ownerOf(args));
    const wanted = await Wanted.of({ ...owner, mode });
    const comments = {
      would: `File "${source}" is set to be copied to "${name}"`,
      did: `Copied "${source}" to "${name}"`,
    };
    return change(dict(), comments, async () => {
      const permissions = wanted.permissions();
      prepareFolder(path, args.makedirs, {
        ...permissions,
        mode: args.dir_mode ?? folderModeFor(mode),
      });
      const copyTo = (destination: string): Promise<void> =>
        writeAtomic(destination, contentOf({ path: source }), {
          ...permissions,
          followLinks: false,
        });
      if (original.isDirectory()) await copyFolder(source, path, permissions);
      else if (entryAt(path)?.isDirectory()) await replaceEntry(path, copyTo);
      else await copyTo(path);
      const told = preserve ? [] : wanted.differencesWhenNew(permissionsOf(original));
      return { changes: new Dict([[name, source], ...told]) };
    });
  },
});

const withVariables = (path: string, environment: NodeJS.ProcessEnv): string =>
  path.replace(
    /\$(?:(\w+)|\{(\w+)\})/g,
    (whole, bare?: string, braced?: string) => environment[bare ?? braced ?? ''] ?? whole,
  );

export const rename = defineState({
  summary: 'Move a local file or folder, if the destination is missing or with force.',
  args: parameters,
  plan(args, { environment }) {
    const name = withVariables(args.name, environment);
    const source = withVariables(args.source, environment);
    requireAbsolute(name);
    if (!entryAt(source))
      return unchanged(`Source file "${source}" has already been moved out of place`);
    if (entryAt(name) && !args.force) return leftAlone(name);
    const comments = {
      would: `File "${source}" is set to be moved to "${name}"`,
      did: `Moved "${source}" to "${name}"`,
    };
    return change(dict(), comments, async () => {
      prepareFolder(name, args.makedirs);
      await move(resolve(source), resolve(name));
      return { changes: new Dict([[name, source]]) };
    });
  },
});
