import { oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import type { FunctionTraits } from '../define/define-function.ts';
import { functionsOf } from '../define/functions-of.ts';
import { hostAddress, hostNames, HostsFile } from '../host/hosts-file.ts';
import { oneLine } from '../host/parameters.ts';

export const traits: FunctionTraits = { editsFiles: true };

const { reader, writer } = functionsOf({}, (context) => HostsFile.open(context));

async function edit(file: HostsFile, change: () => void): Promise<boolean> {
  const before = file.bytes();
  change();
  if (!file.bytes().equals(before)) await file.save();
  return true;
}

export const list_hosts = reader(
  'The hosts file: the `aliases` and `comment` of each address, and its comment lines.',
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
  'The first address that the hosts file gives a name, or empty text.',
  { host: scalarText },
  (file, { host }) => file.entries().find(({ names }) => names.includes(host))?.ip ?? '',
);

export const get_alias = reader(
  'The names that the hosts file gives an address.',
  { ip: scalarText },
  (file, { ip }) => [...(file.find(ip)?.names ?? [])],
);

export const has_pair = reader(
  'Whether the hosts file gives an address this name, or all of these.',
  { ip: scalarText, alias: oneOrMany(scalarText) },
  (file, { ip, alias }) => file.has(ip, alias),
);

export const add_host = writer(
  'Add a name to an address in the hosts file.',
  { ip: hostAddress, alias: hostNames },
  (file, { ip, alias }) => edit(file, () => file.add(ip, alias)),
);

export const rm_host = writer(
  'Take a name from an address in the hosts file.',
  { ip: scalarText, alias: hostNames },
  (file, { ip, alias }) => edit(file, () => file.remove(ip, alias)),
);

export const set_host = writer(
  'Replace the names of an address in the hosts file.',
  { ip: hostAddress, alias: hostNames, comment: oneLine.optional() },
  (file, { ip, alias, comment }) => edit(file, () => file.replace(ip, alias, comment)),
);

export const set_comment = writer(
  'Set the comment of an address in the hosts file. False if it is not there.',
  { ip: scalarText, comment: oneLine },
  (file, { ip, comment }) => file.has(ip, []) && edit(file, () => file.setComment(ip, comment)),
);
