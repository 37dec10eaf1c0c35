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
  name: anyPath.describe('The absolute path of the destination.'),
  source: anyPath.describe('The path of the original file or folder on the minion.'),
  force: flag
    .default(false)
    .describe('Replace whatever is at `name`. Otherwise an existing destination is left alone.'),
  makedirs: flag.default(false).describe('Create the missing folders above the destination.'),
};

const leftAlone = (name: string): Plan =>
  unchanged(`The target file "${name}" exists and will not be overwritten`);

function prepareFolder(name: string, makedirs: boolean, permissions?: Permissions): void {
  const folder = dirname(name);
  if (makedirs) makeFolders(folder, permissions);
  if (!isFolder(folder)) throw new BrineError(`The target directory ${folder} is not present`);
}

export const copy = defineState({
  summary: 'Copy a file or folder that is on the minion, unless the destination exists.',
  args: {
    ...parameters,
    preserve: flag
      .default(false)
      .describe(
        "Give the copy the original's owner, group and mode, whatever `user`, `group` and `mode` say.",
      ),
    ...ownerParameters,
    mode: optionalMode.describe(
      "The mode of the copy, such as `'0644'`; for a folder, of its top only. Without it, the original's.",
    ),
    dir_mode: optionalMode.describe(
      "The mode of the folders that `makedirs` creates. Without it, they get the copy's mode, with `x` added wherever it grants anything.",
    ),
    subdir: flag
      .default(false)
      .describe("If `name` is a folder, put the copy inside it, under the original's name."),
    user: ownerParameters.user.describe(
      'The user who should own the copy. Without it, the user that Brine runs as.',
    ),
    group: ownerParameters.group.describe(
      'The group of the copy. Without it, the primary group of `user`.',
    ),
  },
  differences: [
    '`preserve` keeps the owner as well as the mode. Salt keeps only the mode.',
    'A file that is copied onto itself with `force` is kept. Salt deletes it.',
  ],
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
  summary:
    'Move a file or folder on the minion, unless the destination exists or the source is gone. `$NAME` in either path stands for an environment variable.',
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
