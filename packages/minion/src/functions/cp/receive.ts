import { mkdirSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { bytes } from '@brine/common/protocol/service.ts';
import { confinedName } from '@brine/common/trees/roots.ts';
import { scalarText, whole } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { defineFunction } from '../../define/define-function.ts';
import { isFile, isFolder } from '../../host/files/status.ts';

const name = z
  .string()
  .refine((given) => confinedName(given) === given, 'expected a relative name');

export const recv = defineFunction({
  summary: 'Write the files that `brine-cp` sends. A file that exists keeps its owner and mode.',
  args: {
    files: z
      .map(name, z.string().or(bytes))
      .describe(
        'The content of each file, by its relative name. A name that ends in `/` is a folder.',
      ),
    dest: scalarText
      .refine(isAbsolute, 'expected an absolute path')
      .describe(
        'The absolute path of an existing folder to write into, or the path of the file if there is only one.',
      ),
    modes: z
      .map(z.string(), whole)
      .optional()
      .describe('The mode for each new file or folder, as a number, by its name in `files`.'),
  },
  effect: 'changes-host',
  async run({ files, dest, modes }) {
    const intoFolder = isFolder(dest);
    const lone = files.size === 1 && ![dest, ...files.keys()].some((path) => path.endsWith('/'));
    if (!intoFolder && !(lone && isFolder(dirname(dest)))) {
      throw new BrineError(`there is no folder ${lone ? dirname(dest) : dest}`);
    }
    const written = new Dict();
    for (const [source, content] of files) {
      const path = intoFolder ? join(dest, source) : dest;
      const mode = modes?.get(source);
      if (source.endsWith('/')) mkdirSync(path, { recursive: true, mode });
      else await writeAtomic(path, content, { mode: isFile(path) ? undefined : mode });
      written.set(path, true);
    }
    return written;
  },
});
