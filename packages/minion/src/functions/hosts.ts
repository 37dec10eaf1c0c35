import { oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { defineFunction, type FunctionTraits } from '../define/define-function.ts';
import { hostAddress, hostNames, HostsFile } from '../host/hosts-file.ts';
import { oneLine } from '../host/parameters.ts';

export const traits: FunctionTraits = { editsFiles: true };

async function edit(context: Context, change: (file: HostsFile) => void): Promise<boolean> {
  const file = await HostsFile.open(context);
  const before = file.bytes();
  change(file);
  if (!file.bytes().equals(before)) await file.save();
  return true;
}

export const list_hosts = defineFunction({
  summary: 'The hosts file: the `aliases` and `comment` of each address, and its comment lines.',
  args: {},
  effect: 'reads-host',
  async run(_, context) {
    let comments = 0;
    return new Dict(
      (await HostsFile.open(context))
        .contents()
        .map((item) =>
          typeof item === 'string'
            ? [`comment-${comments++}`, [item]]
            : [item.ip, dict({ aliases: [...item.names], comment: item.comment || undefined })],
        ),
    );
  },
});

export const get_ip = defineFunction({
  summary: 'The first address that the hosts file gives a name, or empty text.',
  args: { host: scalarText },
  effect: 'reads-host',
  run: async ({ host }, context) =>
    (await HostsFile.open(context)).entries().find(({ names }) => names.includes(host))?.ip ?? '',
});

export const get_alias = defineFunction({
  summary: 'The names that the hosts file gives an address.',
  args: { ip: scalarText },
  effect: 'reads-host',
  run: async ({ ip }, context) => [...((await HostsFile.open(context)).find(ip)?.names ?? [])],
});

export const has_pair = defineFunction({
  summary: 'Whether the hosts file gives an address this name, or all of these.',
  args: { ip: scalarText, alias: oneOrMany(scalarText) },
  effect: 'reads-host',
  run: async ({ ip, alias }, context) => (await HostsFile.open(context)).has(ip, alias),
});

export const add_host = defineFunction({
  summary: 'Add a name to an address in the hosts file.',
  args: { ip: hostAddress, alias: hostNames },
  effect: 'changes-host',
  run: ({ ip, alias }, context) => edit(context, (file) => file.add(ip, alias)),
});

export const rm_host = defineFunction({
  summary: 'Take a name from an address in the hosts file.',
  args: { ip: scalarText, alias: hostNames },
  effect: 'changes-host',
  run: ({ ip, alias }, context) => edit(context, (file) => file.remove(ip, alias)),
});

export const set_host = defineFunction({
  summary: 'Replace the names of an address in the hosts file.',
  args: { ip: hostAddress, alias: hostNames, comment: oneLine.optional() },
  effect: 'changes-host',
  run: ({ ip, alias, comment }, context) =>
    edit(context, (file) => file.replace(ip, alias, comment)),
});

export const set_comment = defineFunction({
  summary: 'Set the comment of an address in the hosts file. False if it is not there.',
  args: { ip: scalarText, comment: oneLine },
  effect: 'changes-host',
  run: async ({ ip, comment }, context) =>
    (await HostsFile.open(context)).has(ip, []) &&
    edit(context, (file) => file.setComment(ip, comment)),
});
