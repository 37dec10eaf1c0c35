import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { anyValue, scalarText } from '@brine/common/values/schemas.ts';
import { traverse } from '@brine/common/values/traverse.ts';
import { defineRunner } from './define.ts';

export const moduleDoc: ModuleDoc = {
  summary: "Look up a setting in the master's config.",
  example: `
brine-run config.get file_roots:base`,
  guide: 'config.md',
};

export const get = defineRunner({
  summary:
    "Return a setting as the master's config files now have it, or Brine's default for it. A running master has the settings that it read at its start.",
  args: {
    key: scalarText.describe(
      'The setting to look up. `file_roots:base` means the key `base` inside `file_roots`.',
    ),
    default: anyValue.default('').describe('The value to return if there is no such setting.'),
    delimiter: scalarText.default(':').describe('The text that separates the levels of `key`.'),
  },
  effect: 'reads',
  async run(args, { loaded }) {
    const found = traverse(loaded.opts, args.key, args.delimiter);
    return { value: found === undefined ? args.default : found };
  },
});
