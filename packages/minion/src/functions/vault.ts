import { BrineError } from '@brine/common/errors/error.ts';
import { keepAsSecret } from '@brine/common/log/secrets.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { anyValue, flag, scalarText, whole } from '@brine/common/values/schemas.ts';
import { dict, type Value } from '@brine/common/values/value.ts';
import { defineFunction } from '../define/define-function.ts';
import { withVault } from '../secrets/vault/access.ts';
import { refusalOf, secretOf } from '../secrets/vault/secret.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    "Read secrets from the kv engine of HashiCorp Vault, as far as the minion's policies allow.",
  example: `
brine web1 vault.read_secret secret/shop password
brine web1 vault.list_secrets secret/shop`,
  guide: 'secrets.md',
  differences: [
    'The master asks Vault for the minion, which gets no token. In Salt the minion gets a token, and asks Vault itself.',
    '`default` stands in only for what is missing or not granted. In Salt it also hides a Vault that is down or sealed.',
  ],
};

const fallback = anyValue
  .optional()
  .describe(
    'The value to return if Vault has nothing there, or does not grant it. Without it, that is an error.',
  );

function orThrow(given: Value | undefined, error: BrineError): Value {
  if (given === undefined) throw error;
  return given;
}

export const read_secret = defineFunction({
  summary: 'Return a secret as a mapping, or one of its values.',
  args: {
    path: scalarText.describe("The secret's path with its engine's, such as `secret/shop`."),
    key: scalarText.nullish().describe('Return only the value of this key.'),
    metadata: flag
      .default(false)
      .describe(
        'In version 2 of the engine, and without `key`: return a mapping of `data` and `metadata`.',
      ),
    default: fallback,
    version: whole
      .nullish()
      .describe('In version 2 of the engine: the version to read, in place of the latest.'),
  },
  effect: 'reads-host',
  readsFleet: true,
  async run(args, context) {
    const { path, key } = args;
    const version = args.version ?? undefined;
    const answer = await withVault(context, (ask) => ask({ operation: 'read', path, version }));
    if (answer.status !== 'ok') return orThrow(args.default, refusalOf(path, answer));
    const { data, metadata } = secretOf(answer);
    if (typeof key !== 'string') {
      keepAsSecret(data);
      return args.metadata && metadata !== null ? dict({ data, metadata }) : data;
    }
    if (data.has(key)) return keepAsSecret(data.get(key) ?? null);
    return orThrow(args.default, new BrineError(`the secret ${path} has no key '${key}'`));
  },
});

export const list_secrets = defineFunction({
  summary:
    'Return the names in a folder of Vault, under the key `keys`. The name of a subfolder ends in `/`.',
  args: {
    path: scalarText.describe("The folder's path with its engine's, such as `secret/shop`."),
    default: fallback,
    keys_only: flag.default(false).describe('Return the list of names alone.'),
  },
  effect: 'reads-host',
  readsFleet: true,
  async run({ path, default: given, keys_only }, context) {
    const answer = await withVault(context, (ask) => ask({ operation: 'list', path }));
    if (answer.status !== 'ok') return orThrow(given, refusalOf(path, answer));
    return keys_only ? answer.value : dict({ keys: answer.value });
  },
});
