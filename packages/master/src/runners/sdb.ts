import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { sdbParameters, secretsOnMaster } from '@brine/minion/context/embed.ts';
import { defineRunner } from './define.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    "Read and write values by an `sdb://` address, with the master's profiles and its own login to Vault.",
  example: `
brine-run sdb.get sdb://secrets/secret/shop/password`,
  guide: 'secrets.md',
  differences: [
    'An address that is malformed or names no profile is an error. Salt returns the address, or False.',
  ],
};

export const get = defineRunner({
  summary: 'Return the value at an address, or None if the store lacks the key.',
  args: { uri: sdbParameters.uri },
  effect: 'reads',
  async run({ uri }, { loaded, log }) {
    const { sdbGet, masterSdbHost } = await secretsOnMaster();
    return { value: await sdbGet(masterSdbHost(loaded, log), uri) };
  },
});

export const set = defineRunner({
  summary: 'Store a value at an address.',
  args: sdbParameters.setParameters,
  differences: [
    'In Vault, the other keys of the secret stay, unless the profile has `patch: False`. Salt drops them unless it has `patch: True`.',
  ],
  effect: 'changes',
  async run({ uri, value }, { loaded, log }) {
    const { sdbSet, masterSdbHost } = await secretsOnMaster();
    return { value: await sdbSet(masterSdbHost(loaded, log), uri, value) };
  },
});

export const get_or_set_hash = defineRunner({
  summary: 'Return the value at an address. If there is none, store random text there first.',
  args: sdbParameters.hashParameters,
  effect: 'changes',
  async run(args, { loaded, log }) {
    const { sdbGetOrSetRandom, masterSdbHost } = await secretsOnMaster();
    return { value: await sdbGetOrSetRandom(masterSdbHost(loaded, log), args) };
  },
});
