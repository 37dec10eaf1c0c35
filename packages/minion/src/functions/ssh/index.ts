import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { noEffect } from '@brine/common/registry/bind-arguments.ts';
import { flag, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { defineFunction, type FunctionTraits } from '../../define/define-function.ts';
import { allUsers } from '../../host/accounts/lookup.ts';
import { accountName as user } from '../../host/accounts/parameters.ts';
import { AuthorizedKeys } from '../../host/ssh/authorized-keys.ts';
import { fingerprintOf, keyParameters, type Key } from '../../host/ssh/key.ts';
import { fetchKeys } from '../../sources/ssh-keys.ts';

export * from './known-hosts.ts';

export const traits: FunctionTraits = { editsFiles: true };

const { config, fingerprint_hash_type, ...lineParameters } = keyParameters;
const keyArgs = {
  user,
  key: scalarText,
  ...lineParameters,
  config,
  cache_keys: noEffect,
  fingerprint_hash_type,
};
const sourceArgs = {
  user,
  source: scalarText,
  config,
  saltenv: scalarText.default('base'),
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
  summary: "A user's authorized keys; for a list of users or none, those of each who has any.",
  args: { user: user.or(oneOrMany(user)).optional(), config, fingerprint_hash_type },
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
  summary: 'What setting an authorized key would do: `add`, `update` or `exists`.',
  args: keyArgs,
  effect: 'reads-host',
  run: async (args) => (await AuthorizedKeys.open(args.user, args.config)).set(args),
});

export const set_auth_key = defineFunction({
  summary: 'Authorize a key. The answer is `new`, `replace` or `no change`.',
  args: keyArgs,
  effect: 'changes-host',
  run: (args) => setKeys(args, [args]),
});

export const set_auth_key_from_file = defineFunction({
  summary: '`ssh.set_auth_key` for the keys of a source.',
  args: sourceArgs,
  effect: 'changes-host',
  run: async (args, context) =>
    setKeys(args, await fetchKeys({ ...context, saltenv: args.saltenv }, args.source)),
});

export const rm_auth_key = defineFunction({
  summary: 'Remove an authorized key.',
  args: { user, key: scalarText, config, fingerprint_hash_type },
  effect: 'changes-host',
  run: (args) => removeKeys(args, [args]),
});

export const rm_auth_key_from_file = defineFunction({
  summary: '`ssh.rm_auth_key` for the keys of a source.',
  args: sourceArgs,
  effect: 'changes-host',
  run: async (args, context) =>
    removeKeys(args, await fetchKeys({ ...context, saltenv: args.saltenv }, args.source)),
});

export const host_keys = defineFunction({
  summary: "This host's SSH keys, by type. Pass `private=False` for the public ones alone.",
  args: {
    keydir: scalarText.default('/etc/ssh'),
    private: flag.default(true),
    certs: flag.default(true),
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
