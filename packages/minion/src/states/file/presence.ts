import { dirname, resolve } from 'node:path';
import { BrineError } from '@brine/common/errors/error.ts';
import { flag, numeric } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import { change, defineState, failed, unchanged } from '../../define/define-state.ts';
import { touchPath } from '../../host/files/content.ts';
import { makeFolders, removePath } from '../../host/files/folders.ts';
import { anyPath } from '../../host/files/parameters.ts';
import { entryAt, isFolder, statusOf } from '../../host/files/status.ts';
import { requireAbsolute } from './parameters.ts';

export const exists = defineState({
  summary: 'Fail unless a path exists.',
  args: { name: anyPath.describe('The path that must exist. A dangling link counts as missing.') },
  plan: ({ name }) =>
    statusOf(name)
      ? unchanged(`Path ${name} exists`)
      : failed(`Specified path ${name} does not exist`),
});

export const missing = defineState({
  summary: 'Fail if a path exists.',
  args: {
    name: anyPath.describe('The path that must not exist. A dangling link counts as missing.'),
  },
  plan: ({ name }) =>
    statusOf(name) ? failed(`Specified path ${name} exists`) : unchanged(`Path ${name} is missing`),
});

export const absent = defineState({
  summary: 'Remove a file, a link, or a folder with all that it holds.',
  args: {
    name: anyPath.describe(
      'The absolute path to remove. A link is removed itself, and never followed.',
    ),
    force: flag.optional().describe('Ignored. Removal is always forced.'),
  },
  differences: ['A pipe or socket is removed. Salt says that it is not present.'],
  plan({ name }) {
    requireAbsolute(name);
    if (resolve(name) === '/') return failed('Refusing to make "/" absent');
    const entry = entryAt(name) && entryAt(resolve(name));
    if (!entry) return unchanged(`File ${name} is not present`);
    const kind = entry.isDirectory() ? 'Directory' : 'File';
    const comments = {
      would: `${kind} ${name} is set for removal`,
      did: `Removed ${kind.toLowerCase()} ${name}`,
    };
    return change(dict({ removed: name }), comments, () => removePath(name));
  },
});

export const touch = defineState({
  summary:
    'Create an empty file, or set the times of an existing one. It reports a change in every run.',
  args: {
    name: anyPath.describe('The absolute path of the file or folder.'),
    atime: numeric
      .optional()
      .describe('The time of last access, in seconds since 1970. Without it, now.'),
    mtime: numeric
      .optional()
      .describe('The time of last modification, in seconds since 1970. Without it, now.'),
    makedirs: flag.default(false).describe('Create the missing folders above the file.'),
  },
  differences: [
    "A dry run on an existing file reports a pending change. Salt's reports none, though its real run touches the file.",
  ],
  plan({ name, atime, mtime, makedirs }) {
    requireAbsolute(name);
    const apply = (): void => {
      if (makedirs) makeFolders(dirname(name));
      if (!isFolder(dirname(name)))
        throw new BrineError(`Directory not present to touch file ${name}`);
      touchPath(name, atime, mtime);
    };
    if (!statusOf(name)) {
      const comments = {
        would: `File ${name} is set to be created`,
        did: `Created empty file ${name}`,
      };
      return change(dict({ new: name }), comments, apply);
    }
    const did = `Updated times on ${isFolder(name) ? 'directory' : 'file'} ${name}`;
    const would = `Times set to be updated on file ${name}`;
    return change(dict({ touched: name }), { would, did }, apply);
  },
});
