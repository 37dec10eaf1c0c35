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

export const present = defineState({
  summary:
    "Keep a host's key in `known_hosts`: `key`, or the one it offers with `fingerprint`, or else those that it first offers.",
  args: { name: hostName, ...hostKeyParameters },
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
  summary: "Keep a host's keys out of `known_hosts`. Give another port as `[host]:port`.",
  args: { name: hostName, user: hostKeyParameters.user, config: hostKeyParameters.config },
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
