import { isSdbAddress } from '@brine/common/config/addresses.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { str } from '@brine/common/values/repr.ts';
import { anyValue, flag } from '@brine/common/values/schemas.ts';
import { defineFunction } from '../define/define-function.ts';
import { sdbGet, sdbGetOrSetRandom, sdbSet } from '../secrets/sdb/index.ts';
import { hashParameters, setParameters } from '../secrets/sdb/parameters.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Read and write single values in Vault, YAML files or the environment, by an `sdb://` address.',
  example: `
brine web1 sdb.get sdb://secrets/secret/shop/password`,
  guide: 'secrets.md',
  differences: [
    'An address that is malformed or names no profile is an error, and so is a YAML file that is missing. Salt returns the address, False or None.',
    'There is no `sdb.delete`, since none of these drivers has it in Salt.',
  ],
};

export const get = defineFunction({
  summary: 'Return the value at an address, or None if the store lacks the key.',
  args: {
    uri: anyValue.describe(
      'The address, as `sdb://PROFILE/KEY`. Any other value is returned as it is.',
    ),
    strict: flag.default(false).describe('Fail if `uri` is not an address.'),
  },
  effect: 'reads-host',
  readsFleet: true,
  run: ({ uri, strict }, context) =>
    strict || isSdbAddress(uri) ? sdbGet(context, str(uri)) : uri,
});

export const set = defineFunction({
  summary:
    'Store a value at an address. The result is True, or for the `env` driver the value that the variable has for the rest of the job.',
  args: setParameters,
  differences: [
    'In Vault, the other keys of the secret stay, unless the profile has `patch: False`. Salt drops them unless it has `patch: True`.',
  ],
  effect: 'changes-host',
  readsFleet: true,
  run: ({ uri, value }, context) => sdbSet(context, uri, value),
});

export const get_or_set_hash = defineFunction({
  summary: 'Return the value at an address. If there is none, store random text there first.',
  args: hashParameters,
  differences: [
    "In version 2 of Vault's kv engine, minions that ask at once all get the same value. In Salt each may get its own.",
  ],
  effect: 'changes-host',
  readsFleet: true,
  run: (args, context) => sdbGetOrSetRandom(context, args),
});
