import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import type { FunctionTraits } from '../define/define-function.ts';
import { functionsOf } from '../define/functions-of.ts';
import { hostAddress, hostNames, HostsFile } from '../host/hosts-file.ts';
import { oneLine } from '../host/parameters.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Read and edit `/etc/hosts`, or the file that the setting `hosts.file` names.',
  example: `
brine '*' hosts.add_host 192.0.2.10 db1.example.com
brine '*' hosts.get_ip db1.example.com`,
  guide: 'accounts.md#edited-files',
  differences: [
    'An edit rewrites only the lines that it changes. Salt reformats the file.',
    'A line break in a value is an error. Salt adds lines to the file.',
  ],
};

export const traits: FunctionTraits = { editsFiles: true };

const { reader, writer } = functionsOf({}, (context) => HostsFile.open(context));

async function edit(file: HostsFile, change: () => void): Promise<boolean> {
  const before = file.bytes();
  change();
  if (!file.bytes().equals(before)) await file.save();
  return true;
}

export const list_hosts = reader(
  'Return the whole hosts file: each address with its `aliases` and `comment`, and each comment line.',
  {},
  (file) => {
    let comments = 0;
    return new Dict(
      file
        .contents()
        .map((item) =>
          typeof item === 'string'
            ? [`comment-${comments++}`, [item]]
            : [item.ip, dict({ aliases: [...item.names], comment: item.comment || undefined })],
        ),
    );
  },
);

export const get_ip = reader(
  'Return the first address that the hosts file gives a name, or empty text if it has none.',
  { host: scalarText.describe('The host name to look up.') },
  (file, { host }) => file.entries().find(({ names }) => names.includes(host))?.ip ?? '',
);

export const get_alias = reader(
  'List the names that the hosts file gives an address.',
  { ip: scalarText.describe('The IP address to look up, as the file spells it.') },
  (file, { ip }) => [...(file.find(ip)?.names ?? [])],
);

export const has_pair = reader(
  'Return whether the hosts file gives an address a name.',
  {
    ip: scalarText.describe('The IP address to look up, as the file spells it.'),
    alias: oneOrMany(scalarText).describe(
      'The name, or several names that the address must all have.',
    ),
  },
  (file, { ip, alias }) => file.has(ip, alias),
);

export const add_host = writer(
  'Add a name to an address in the hosts file.',
  {
    ip: hostAddress.describe('The IPv4 or IPv6 address. It gets a new line if it has none.'),
    alias: hostNames.describe('The name to add, or several with spaces between them.'),
  },
  (file, { ip, alias }) => edit(file, () => file.add(ip, alias)),
);

export const rm_host = writer(
  'Remove a name from an address in the hosts file. A line with no name left is removed.',
  {
    ip: scalarText.describe('The IP address, as the file spells it.'),
    alias: hostNames.describe('The name to remove, or several with spaces between them.'),
  },
  (file, { ip, alias }) => edit(file, () => file.remove(ip, alias)),
);

export const set_host = writer(
  'Replace the names of an address in the hosts file.',
  {
    ip: hostAddress.describe('The IPv4 or IPv6 address. It gets a new line if it has none.'),
    alias: hostNames.describe(
      'All its names, with spaces between them. Empty text removes the address.',
    ),
    comment: oneLine
      .optional()
      .describe('A comment for the end of the line. Without it, the old comment is dropped.'),
  },
  (file, { ip, alias, comment }) => edit(file, () => file.replace(ip, alias, comment)),
);

export const set_comment = writer(
  'Set the comment of an address in the hosts file. It returns False if the address is not there.',
  {
    ip: scalarText.describe('The IP address, as the file spells it.'),
    comment: oneLine.describe(
      'The comment for the end of its line. Empty text removes the comment.',
    ),
  },
  (file, { ip, comment }) => file.has(ip, []) && edit(file, () => file.setComment(ip, comment)),
);
