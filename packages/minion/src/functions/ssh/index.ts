import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { noEffect } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { flag, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { defineFunction, type FunctionTraits } from '../../define/define-function.ts';
import { allUsers } from '../../host/accounts/lookup.ts';
import { accountName } from '../../host/accounts/parameters.ts';
import { AuthorizedKeys } from '../../host/ssh/authorized-keys.ts';
import { fingerprintOf, formatKey, keyFrom, keyParameters, type Key } from '../../host/ssh/key.ts';
import { fetchKeys } from '../../sources/ssh-keys.ts';

export * from './known-hosts.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    "Read and edit users' `authorized_keys` and `known_hosts`, and read the minion's own host keys.",
  example: `
brine '*' ssh.auth_keys deploy
brine '*' ssh.set_auth_key_from_file deploy salt://ssh/deploy.pub
brine '*' ssh.host_keys private=False`,
  guide: 'accounts.md#authorized-keys',
  differences: [
    'An edit rewrites only the lines that it changes. Salt reformats the file.',
    'A line break in a key, comment or option is an error. Salt adds lines to the file.',
    "A user's link at `~/.ssh` or `authorized_keys` is followed only to what that user owns. Salt follows it anywhere, as root.",
  ],
};

export const traits: FunctionTraits = { editsFiles: true };

const user = accountName.describe('The user whose `authorized_keys` it is.');
const bareKey = scalarText.describe("The public key's base64 text, without its type or comment.");
const { config, fingerprint_hash_type, ...lineParameters } = keyParameters;
const keyArgs = {
  user,
  key: bareKey,
  ...lineParameters,
  config,
  cache_keys: noEffect,
  fingerprint_hash_type,
  enc: lineParameters.enc.describe(
    'The type of the key, such as `ssh-ed25519`, or `ed25519`, `ecdsa` or `rsa` for short.',
  ),
  comment: lineParameters.comment.describe("The comment at the end of the key's line."),
  options: lineParameters.options.describe(
    "Options of sshd for the start of the key's line, such as `no-pty`.",
  ),
};
const sourceArgs = {
  user,
  source: scalarText.describe(
    'The address or path of a file of public keys, one to a line, such as `salt://ssh/deploy.pub`.',
  ),
  config,
  saltenv: scalarText
    .default('base')
    .describe('The environment of the state tree in which a `salt://` address is looked up.'),
  fingerprint_hash_type,
};

interface Place {
  readonly user: string;
  readonly config: string;
}

function describeKey({ key, enc, comment, options }: Key, hashType: string): [string, Dict] {
  const fingerprint = fingerprintOf(key, hashType);
  return [key, dict({ enc, comment, options: [...options], fingerprint })];
}

async function setKeys(place: Place, keys: readonly Key[]): Promise<string> {
  const file = await AuthorizedKeys.open(place.user, place.config);
  const statuses = keys.map((key) => file.set(key));
  if (statuses.every((status) => status === 'exists')) return 'no change';
  await file.save();
  return statuses.includes('update') ? 'replace' : 'new';
}

async function removeKeys(place: Place, keys: readonly Pick<Key, 'key'>[]): Promise<string> {
  const file = await AuthorizedKeys.open(place.user, place.config);
  if (keys.filter(({ key }) => file.remove(key)).length === 0) return 'Key not present';
  await file.save();
  return 'Key removed';
}

export const auth_keys = defineFunction({
  summary: "Return a user's authorized keys, each with its type, comment, options and fingerprint.",
  args: {
    user: accountName
      .or(oneOrMany(accountName))
      .optional()
      .describe(
        'The user whose keys are wanted. For a list of users, or without it for all, the result has an entry for each who has keys.',
      ),
    config,
    fingerprint_hash_type: fingerprint_hash_type.describe(
      'The hash function for the fingerprints, such as `md5`.',
    ),
  },
  effect: 'reads-host',
  async run(args) {
    const keysOf = async (name: string): Promise<Dict> => {
      const keys = (await AuthorizedKeys.open(name, args.config)).keys();
      return new Dict(keys.map((key) => describeKey(key, args.fingerprint_hash_type)));
    };
    if (typeof args.user === 'string') return keysOf(args.user);
    const all = new Dict();
    for (const name of args.user ?? (await allUsers()).map((account) => account.name)) {
      const keys = await keysOf(name);
      if (keys.size > 0) all.set(name, keys);
    }
    return all;
  },
});

export const check_key = defineFunction({
  summary:
    'Return what `ssh.set_auth_key` would do, without doing it: `add`, `update` or `exists`.',
  args: keyArgs,
  effect: 'reads-host',
  run: async (args) => (await AuthorizedKeys.open(args.user, args.config)).set(args),
});

export const set_auth_key = defineFunction({
  summary:
    "Add a key to a user's `authorized_keys`, or update its line. It returns `new`, `replace` or `no change`.",
  args: keyArgs,
  effect: 'changes-host',
  run: (args) => setKeys(args, [args]),
});

export const set_auth_key_from_file = defineFunction({
  summary:
    "Add all the keys in a file to a user's `authorized_keys`. It returns `new`, `replace` or `no change`.",
  args: {
    ...sourceArgs,
    options: lineParameters.options.describe(
      'Options of sshd, such as `no-pty`, for each key that has none in the file.',
    ),
  },
  effect: 'changes-host',
  async run(args, context) {
    const keys = await fetchKeys({ ...context, saltenv: args.saltenv }, args.source);
    return setKeys(
      args,
      keys.map((key) => keyFrom(formatKey(key), { ...key, options: args.options })),
    );
  },
});

export const rm_auth_key = defineFunction({
  summary:
    "Remove a key from a user's `authorized_keys`. It returns `Key removed` or `Key not present`.",
  args: { user, key: bareKey, config, fingerprint_hash_type },
  effect: 'changes-host',
  run: (args) => removeKeys(args, [args]),
});

export const rm_auth_key_from_file = defineFunction({
  summary:
    "Remove all the keys in a file from a user's `authorized_keys`. It returns `Key removed` or `Key not present`.",
  args: sourceArgs,
  effect: 'changes-host',
  run: async (args, context) =>
    removeKeys(args, await fetchKeys({ ...context, saltenv: args.saltenv }, args.source)),
});

export const host_keys = defineFunction({
  summary:
    "Return the minion's own SSH host keys, by type. The private keys are included unless `private` is False.",
  args: {
    keydir: scalarText
      .default('/etc/ssh')
      .describe('The folder that holds the `ssh_host_*` files.'),
    private: flag
      .default(true)
      .describe("Include the private keys. A master stores them with the job's result."),
    certs: flag.default(true).describe('Include the host certificates.'),
  },
  effect: 'reads-host',
  run(args) {
    const keys = new Dict();
    for (const name of readdirSync(args.keydir).sort()) {
      const [, type, suffix = ''] = /^ssh_host_(.+)_key((?:-cert)?\.pub)?$/.exec(name) ?? [];
      if (!type || (!suffix && !args.private) || (suffix === '-cert.pub' && !args.certs)) continue;
      keys.set(type + suffix, readFileSync(join(args.keydir, name), 'utf8').trim());
    }
    return keys;
  },
});
