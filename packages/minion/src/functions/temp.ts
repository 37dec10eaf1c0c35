import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { resolve } from 'node:path';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import {
  defineFunction,
  type FunctionDefinition,
  type FunctionTraits,
} from '../define/define-function.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Create temporary files and folders. Brine does not remove them afterwards.',
  example: `
brine '*' temp.dir prefix=build-
brine '*' temp.file suffix=.conf parent=/var/tmp`,
};

export const traits: FunctionTraits = { probe: 'scratch' };

function temporary(summary: string, make: (path: string) => void): FunctionDefinition {
  return defineFunction({
    summary,
    args: {
      suffix: scalarText
        .default('')
        .describe('Text for the end of the name, after its random part.'),
      prefix: scalarText
        .default('tmp')
        .describe('Text for the start of the name, before its random part.'),
      parent: scalarText
        .optional()
        .describe('The folder in which to create it. Without it, `$TMPDIR` or `/tmp`.'),
    },
    effect: 'changes-host',
    run({ suffix, prefix, parent = tmpdir() }) {
      const path = resolve(parent, prefix + randomBytes(8).toString('hex') + suffix);
      make(path);
      return path;
    },
  });
}

export const dir = temporary(
  'Create a temporary folder with mode 0700, and return its path.',
  (path) => mkdirSync(path, 0o700),
);

export const file = temporary(
  'Create an empty temporary file with mode 0600, and return its path.',
  (path) => writeFileSync(path, '', { flag: 'wx', mode: 0o600 }),
);
