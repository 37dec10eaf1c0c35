import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { flag, oneOrMany } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { change, changeWithoutPreview, defineState, unchanged } from '../define/define-state.ts';
import { hostAddress, hostNames, HostsFile } from '../host/hosts-file.ts';
import { oneLine } from '../host/parameters.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Names and addresses in `/etc/hosts`, or the file that the setting `hosts.file` names.',
  example: `
db1.example.com:
  host.present:
    - ip: 192.0.2.10
    - clean: True`,
  guide: 'accounts.md#edited-files',
  differences: [
    'An edit rewrites only the lines that it changes. Salt reformats the file.',
    'A line break in a value is an error. Salt adds lines to the file.',
  ],
};

const someNames = hostNames.refine((names) => names.length > 0, 'expected a name');

export const present = defineState({
  summary: 'Keep a name in the hosts file, at one address or several.',
  args: {
    name: someNames.describe('The host name, or several with spaces between them.'),
    ip: oneOrMany(hostAddress).describe(
      'The IPv4 or IPv6 address that the name should have, or several.',
    ),
    comment: oneLine
      .default('')
      .describe(
        "A comment for the end of each address's line. If it is empty, an existing comment is kept.",
      ),
    clean: flag
      .default(false)
      .describe(
        'Remove the name from every other address. Otherwise each of those draws a warning.',
      ),
  },
  differences: ['An `ip` that is not an IP address is an error. Salt writes it to the file.'],
  async plan({ name: names, ip: ips, comment, clean }, context) {
    const file = await HostsFile.open(context);
    const name = names.join(' ');
    const added = ips.filter((ip) => !file.has(ip, names));
    const commented = ips.filter((ip) => comment && file.find(ip)?.comment !== comment);
    const elsewhere = file
      .entries()
      .filter((entry) => !ips.includes(entry.ip) && names.some((one) => entry.names.includes(one)))
      .map(({ ip }) => ip);
    const removed = clean ? elsewhere : [];
    for (const ip of clean ? [] : elsewhere) {
      context.warn(
        `Host ${name} present for IP address ${ip}. To get rid of this warning, either run this state with 'clean' set to True to remove ${name} from ${ip}, or add ${ip} to the 'ip' argument.`,
      );
    }
    const byAddress = (some: string[], text: string): Dict | undefined =>
      some.length > 0 ? new Dict(some.map((ip) => [ip, [text]])) : undefined;
    const changes = dict({
      added: byAddress(added, name),
      comment_added: byAddress(commented, comment),
      removed: byAddress(removed, name),
    });
    const kept = ips
      .filter((ip) => !added.includes(ip) && !commented.includes(ip))
      .map((ip) => `Host ${name} (${ip}) already present`);
    if (changes.size === 0) return unchanged(kept.join('\n'));
    const would = [
      ...kept,
      ...added.map((ip) => `Host ${name} (${ip}) would be added`),
      ...commented.map((ip) => `Comment for ${ip} (${comment}) would be added`),
      ...removed.map((ip) => `Host ${name} (${ip}) would be removed`),
    ];
    const did = [
      ...kept,
      ...added.map((ip) => `Added host ${name} (${ip})`),
      ...commented.map((ip) => `Set comment for host ${ip} (${comment})`),
      ...removed.map((ip) => `Removed host ${name} (${ip})`),
    ];
    return change(changes, { would: would.join('\n'), did: did.join('\n') }, () => {
      for (const ip of added) file.add(ip, names);
      for (const ip of commented) file.setComment(ip, comment);
      for (const ip of removed) file.remove(ip, names);
      return file.save();
    });
  },
});

export const absent = defineState({
  summary: 'Keep a name out of the hosts file, at one address or several.',
  args: {
    name: someNames.describe('The host name to remove, or several with spaces between them.'),
    ip: oneOrMany(oneLine).describe(
      'The address to remove it from, or several. The name stays at any other address.',
    ),
  },
  differences: [
    "With several addresses, a dry run reports a pending change if any of them has the name. Salt's may report none.",
  ],
  async plan({ name: names, ip: ips }, context) {
    const file = await HostsFile.open(context);
    const name = names.join(' ');
    const found = ips.filter((ip) => names.some((one) => file.has(ip, [one])));
    const comment = (describe: (pair: string) => string): string =>
      ips
        .map((ip) =>
          found.includes(ip) ? describe(`${name} (${ip})`) : `Host ${name} (${ip}) already absent`,
        )
        .join('\n');
    const did = comment((pair) => `Removed host ${pair}`);
    if (found.length === 0) return unchanged(did);
    const would = comment((pair) => `Host ${pair} needs to be removed`);
    for (const ip of found) file.remove(ip, names);
    return changeWithoutPreview(dict({ host: name }), { would, did }, () => file.save());
  },
});

export const only = defineState({
  summary: 'Keep exactly the given names at one address in the hosts file.',
  args: {
    name: hostAddress.describe('The IPv4 or IPv6 address.'),
    hostnames: oneOrMany(hostNames).describe(
      'All the names of that address, in order. An empty list removes the address.',
    ),
  },
  async plan({ name: ip, hostnames }, context) {
    const file = await HostsFile.open(context);
    const [old, wanted] = [file.find(ip)?.names.join(' ') ?? '', hostnames.flat().join(' ')];
    if (old === wanted) return unchanged(`IP address ${ip} already set to "${wanted}"`);
    const step = `${ip} from "${old}" to "${wanted}"`;
    const comments = { would: `Would change ${step}`, did: `successfully changed ${step}` };
    const changes = new Dict([[ip, dict({ old, new: wanted })]]);
    file.replace(ip, hostnames.flat());
    return changeWithoutPreview(changes, comments, () => file.save());
  },
});
