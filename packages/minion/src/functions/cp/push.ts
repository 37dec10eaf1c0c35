import { randomUUID } from 'node:crypto';
import { readdirSync, realpathSync, rmSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { isAbsolute, join, normalize } from 'node:path';
import * as z from 'zod';
import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import { FILE_CHUNK_BYTES } from '@brine/common/protocol/limits.ts';
import { matchesGlob } from '@brine/common/text/glob.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import type { Context } from '../../define/context.ts';
import { defineFunction, Outcome } from '../../define/define-function.ts';
import { isFile, isFolder } from '../../host/files/status.ts';
import { off } from '../../host/parameters.ts';

/** How often an upload may start again, as it does when the minion changes masters. */
const MAX_RESTARTS = 3;

const withoutParents = scalarText.pipe(
  z.string().refine((path) => !path.split('/').includes('..'), "expected a path with no '..'"),
);
const source = withoutParents.refine(isAbsolute, 'expected an absolute path');

const differences = [
  'A file appears on the master only when it is whole. Salt leaves a part of one that is too large or is cut off.',
  "A bad path, or the master's refusal, is an error that says why. Salt returns False.",
];

function nothingToPush({ log }: Context, why: string): Outcome {
  log.error(`cannot push: ${why}`);
  return new Outcome(false, 1);
}

/** Sends a file as far as its end, which may move meanwhile. Gives how many bytes that was. */
async function upload({ master, signal }: Context, from: string, to: string): Promise<number> {
  if (!master) throw new BrineError('a minion with no master has nowhere to push files');
  const file = await open(from);
  try {
    const { size } = await file.stat();
    const heading = { token: randomUUID(), path: normalize(`/${to}`).slice(1), size };
    const buffer = Buffer.alloc(FILE_CHUNK_BYTES);
    for (let offset = 0, restarts = 0; restarts <= MAX_RESTARTS;) {
      signal?.throwIfAborted();
      const { bytesRead } = await file.read(buffer, 0, buffer.length, offset);
      const end = offset + bytesRead;
      // Files of /proc have no size, and give short reads before their end.
      const last = (await file.read(Buffer.alloc(1), 0, 1, end)).bytesRead === 0;
      const data = buffer.subarray(0, bytesRead);
      const next = await master.ask('pushFile', { ...heading, offset, data, last });
      if (next === null) return end;
      if (next <= offset) restarts += 1;
      offset = next;
    }
    throw new BrineError('the master keeps losing the upload');
  } catch (error) {
    throw new BrineError(`cannot push ${from}: ${messageOf(error)}`);
  } finally {
    await file.close();
  }
}

export const push = defineFunction({
  summary:
    'Send a file to the master, which keeps it under `minions/ID/files` in its `cachedir`. The master needs `file_recv`. It returns False, and fails, if there is no such file.',
  args: {
    path: source.describe("The file's absolute path, which is also its path in that folder."),
    keep_symlinks: off.describe(
      'Names the copy by `path` as it is given. Otherwise symbolic links in it are resolved first.',
    ),
    upload_path: withoutParents.optional().describe('Another path for the copy, in that folder.'),
    remove_source: off.describe('Deletes the file once the master has all of it.'),
  },
  differences,
  effect: 'changes-host',
  async run({ path, keep_symlinks, upload_path, remove_source }, context) {
    if (!isFile(path)) return nothingToPush(context, `${path} is not a file`);
    const from = keep_symlinks ? path : realpathSync(path);
    const { ino } = statSync(from);
    const sent = await upload(context, from, upload_path || from);
    if (!remove_source) return true;
    const now = statSync(from);
    if (now.ino !== ino || now.size !== sent)
      throw new BrineError(`${from} was pushed, but has changed since, so it is not removed`);
    rmSync(from);
    return true;
  },
});

/** The regular files under `root`, and links to such, by relative name. Links to folders are left. */
function filesUnder(root: string, glob: string | undefined, folder = ''): string[] {
  return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    const name = join(folder, entry.name);
    if (entry.isDirectory()) return filesUnder(root, glob, name);
    const isWanted = glob === undefined || matchesGlob(glob, entry.name);
    return isWanted && isFile(join(root, name)) ? [name] : [];
  });
}

export const push_dir = defineFunction({
  summary:
    'Send the files under a folder to the master, as `cp.push` does. It returns False, and fails, if there are none.',
  args: {
    path: source.describe("The folder's absolute path."),
    glob: scalarText.optional().describe('Only the files whose own name matches, as `*.conf`.'),
    upload_path: withoutParents
      .optional()
      .describe("Another path for the copy, in the minion's folder on the master."),
  },
  differences: [
    ...differences,
    'A link to a file is copied under its own name. Salt copies it under the name of its target.',
    'Sockets, pipes and broken links are passed over. Salt stops at the first.',
  ],
  effect: 'changes-host',
  async run({ path, glob, upload_path }, context) {
    // The empty name stands for `path` itself.
    const names = isFolder(path) ? filesUnder(path, glob) : isFile(path) ? [''] : [];
    if (names.length === 0) return nothingToPush(context, `${path} has no such files`);
    const root = realpathSync(path);
    for (const name of names)
      await upload(context, join(root, name), join(upload_path || root, name));
    return true;
  },
});
