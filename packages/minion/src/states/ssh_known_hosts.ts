import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { change, changeWithoutPreview, defineState, unchanged } from '../define/define-state.ts';
import {
  describeKeys,
  hostKeyParameters,
  hostName,
  missingKeys,
  removalNote,
  storeKeys,
} from '../host/ssh/host-keys.ts';
import { fingerprintOf, isBase64 } from '../host/ssh/key.ts';
import { defaultFile, hostLabel, KnownHosts } from '../host/ssh/known-hosts.ts';

export const moduleDoc: ModuleDoc = {
  summary: "The keys of other hosts that ssh trusts, in a user's `known_hosts` or the system's.",
  example: `
git.example.com:
  ssh_known_hosts.present:
    - user: deploy
    - enc: ssh-ed25519
    - key: AAAAC3NzaC1lZDI1NTE5AAAAIBkzUZRN2lKrmGJZ2pQGIIB9VeiR2JuXmX6gGdiQ0Fqm`,
  guide: 'system.md#known-hosts',
};

export const present = defineState({
  summary:
    "Keep a host's key in `known_hosts`. It stores `key` if that is given. Otherwise it asks the host, and stores the key that has `fingerprint`, or else all that the host offers the first time.",
  args: {
    name: hostName.describe("The host's name or address, as ssh is given it."),
    ...hostKeyParameters,
  },
  differences: [
    'With `fingerprint`, only the key that has it is stored. Salt stores every key that the host offers.',
    'A `key` that does not have the given `fingerprint` fails the state. Salt stores the key.',
    "With neither `key` nor `fingerprint`, the state fails if the host's key has changed. Salt stores the new key.",
    "With neither `key` nor `fingerprint`, a dry run asks a host that is already stored, as a real run does. Salt's just succeeds.",
    '`port` works together with hashing. In Salt that fails.',
    'With `key` and hashing, only the new line is hashed. Salt hashes the whole file, and leaves a `.old` copy.',
    'The mode of a new `/etc/ssh/ssh_known_hosts` follows the umask. Salt gives it mode 600, so that users cannot read it.',
    'A line break in a name or key is refused. Salt adds lines to the file.',
  ],
  async plan(args, context) {
    const { name, user, key, config = defaultFile(user) } = args;
    // Formulas' example pillars have a placeholder here.
    if (key && !isBase64(key)) context.warn('"key" is not a public key, so ssh will pass over it');
    const file = await KnownHosts.open(user, config);
    const known = file.keysOf(hostLabel(name, args.port)).length > 0;
    // A new host is not asked in a dry run, as an earlier state may be what brings it up.
    const found = known || key ? await missingKeys(context, file, name, args) : undefined;
    if (found?.length === 0) {
      const would = `Host ${name} is already in ${config}`;
      return unchanged(`${name} already exists in ${config}`, would);
    }
    const would = `Key for ${name} is set to be ${known ? 'updated in' : 'added to'} ${config}`;
    return change(new Dict(), { would, did: '' }, async () => {
      const keys = found ?? (await missingKeys(context, file, name, args));
      const detail = key
        ? `key: ${key}`
        : `fingerprint: ${fingerprintOf(keys[0]?.key ?? '', args.fingerprint_hash_type)}`;
      const changes = await storeKeys(file, name, keys, args);
      return { changes, comment: `${name}'s key saved to ${config} (${detail})` };
    });
  },
});

export const absent = defineState({
  summary: 'Keep all the keys of a host out of `known_hosts`.',
  args: {
    name: hostName.describe(
      "The host's name or address. For a port other than 22, write `[host]:port`.",
    ),
    user: hostKeyParameters.user,
    config: hostKeyParameters.config,
  },
  differences: [
    'Other hosts on the same line stay, and so does a pattern such as `*.example.com`, which still matches the host. Salt removes the whole line.',
  ],
  async plan({ name, user, config = defaultFile(user) }) {
    const [file, label] = [await KnownHosts.open(user, config), hostLabel(name)];
    const old = describeKeys(file.keysOf(label), 'sha256');
    const lines = file.remove(label);
    if (lines.length === 0) return unchanged('Host is already absent');
    const would = `Key for ${name} is set to be removed from ${config}`;
    const did = removalNote(file, label, lines);
    return changeWithoutPreview(dict({ old, new: null }), { would, did }, () => file.save());
  },
});
