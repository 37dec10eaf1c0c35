import { Dict, dict } from '@brine/common/values/value.ts';
import { defineFunction } from '../../define/define-function.ts';
import {
  describeKeys,
  fitting,
  hostKeyParameters,
  hostName,
  missingKeys,
  removalNote,
  scanKeys,
  storeKeys,
} from '../../host/ssh/host-keys.ts';
import { hostLabel, KnownHosts } from '../../host/ssh/known-hosts.ts';

const hostname = hostName.describe("The host's name or address, as ssh is given it.");
const { user, ...afterHost } = hostKeyParameters;
const { fingerprint, key, port, enc, config, hash_known_hosts, timeout, fingerprint_hash_type } =
  afterHost;

export const get_known_host_entries = defineFunction({
  summary:
    "List a host's keys in `known_hosts`, with their fingerprints, or return None if it has none.",
  args: { user, hostname, config, port, fingerprint_hash_type },
  effect: 'reads-host',
  async run(args) {
    const file = await KnownHosts.open(args.user, args.config);
    const keys = file.keysOf(hostLabel(args.hostname, args.port));
    return describeKeys(keys, args.fingerprint_hash_type);
  },
});

export const recv_known_host_entries = defineFunction({
  summary:
    'Ask a host for its keys with `ssh-keyscan`, and list them. It returns None if the host does not answer, and stores nothing.',
  args: {
    hostname,
    enc,
    port,
    hash_known_hosts: hash_known_hosts.describe(
      "Return the host's name as a hash, as `known_hosts` would hold it.",
    ),
    timeout,
    fingerprint_hash_type,
  },
  effect: 'reads-host',
  run: async (args, context) =>
    describeKeys(await scanKeys(context, args.hostname, args), args.fingerprint_hash_type),
});

export const check_known_host = defineFunction({
  summary:
    'Return `add` if `known_hosts` has no key for a host, `update` if it has none that fits `key` or `fingerprint`, and otherwise `exists`.',
  args: {
    user,
    hostname,
    key: key.describe('The public key to look for, as base64 text.'),
    fingerprint,
    config,
    port,
    fingerprint_hash_type,
  },
  effect: 'reads-host',
  async run(args) {
    const file = await KnownHosts.open(args.user, args.config);
    const stored = file.keysOf(hostLabel(args.hostname, args.port));
    if (stored.length === 0) return 'add';
    return fitting(stored, args).length > 0 ? 'exists' : 'update';
  },
});

export const set_known_host = defineFunction({
  summary:
    "Store a host's key in `known_hosts`: `key`, or else what the host offers. The result's `status` is `updated` or `exists`.",
  args: { user, hostname, ...afterHost },
  effect: 'changes-host',
  async run(args, context) {
    const file = await KnownHosts.open(args.user, args.config);
    const keys = await missingKeys(context, file, args.hostname, args);
    if (keys.length > 0) {
      return new Dict([
        ['status', 'updated'],
        ...(await storeKeys(file, args.hostname, keys, args)),
      ]);
    }
    const stored = file.keysOf(hostLabel(args.hostname, args.port));
    return dict({ status: 'exists', keys: stored.map((one) => one.key) });
  },
});

export const rm_known_host = defineFunction({
  summary: "Remove a host's keys from `known_hosts`.",
  args: { user, hostname, config, port },
  differences: [
    'Other hosts on the same line stay, and so does a pattern such as `*.example.com`, which still matches the host. Salt removes the whole line.',
  ],
  effect: 'changes-host',
  async run(args) {
    const file = await KnownHosts.open(args.user, args.config);
    const label = hostLabel(args.hostname, args.port);
    const lines = file.remove(label);
    if (lines.length > 0) await file.save();
    return dict({ status: 'removed', comment: removalNote(file, label, lines) });
  },
});
