import { keepAsSecret } from '@brine/common/log/secrets.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { str } from '@brine/common/values/repr.ts';
import { anyValue, scalarText } from '@brine/common/values/schemas.ts';
import { traverse } from '@brine/common/values/traverse.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { defineRunner } from './define.ts';

export const moduleDoc: ModuleDoc = {
  summary: "Look up a setting in the master's config.",
  example: `
brine-run config.get file_roots:base`,
  guide: 'config.md',
};

const CREDENTIAL = /pass(wd|word|phrase)?$|token$|secret|role_id|headers$|database_url/i;

/** A runner's result becomes an event, which returners copy elsewhere. */
function keepCredentials(settings: Value): void {
  if (Array.isArray(settings)) settings.forEach(keepCredentials);
  for (const [key, value] of settings instanceof Dict ? settings : []) {
    if (CREDENTIAL.test(str(key))) keepAsSecret(value);
    else keepCredentials(value);
  }
}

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
    keepCredentials(loaded.opts);
    const found = traverse(loaded.opts, args.key, args.delimiter);
    return { value: found === undefined ? args.default : found };
  },
});
