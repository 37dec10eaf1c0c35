import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { resolve } from 'node:path';
import { scalarText } from '@brine/common/values/schemas.ts';
import {
  defineFunction,
  type FunctionDefinition,
  type FunctionTraits,
} from '../define/define-function.ts';

export const traits: FunctionTraits = { probe: 'scratch' };

function temporary(summary: string, make: (path: string) => void): FunctionDefinition {
  return defineFunction({
    summary,
    args: {
      suffix: scalarText.default(''),
      prefix: scalarText.default('tmp'),
      parent: scalarText.optional(),
    },
    effect: 'changes-host',
    run({ suffix, prefix, parent = tmpdir() }) {
      const path = resolve(parent, prefix + randomBytes(8).toString('hex') + suffix);
      make(path);
      return path;
    },
  });
}

export const dir = temporary('Make a private temporary folder, and give its path.', (path) =>
  mkdirSync(path, 0o700),
);

export const file = temporary('Make a private, empty temporary file, and give its path.', (path) =>
  writeFileSync(path, '', { flag: 'wx', mode: 0o600 }),
);
