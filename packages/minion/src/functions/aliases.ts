import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { defineFunction, type FunctionTraits } from '../define/define-function.ts';
import { functionsOf } from '../define/functions-of.ts';
import { aliasName, aliasTarget, MailAliases, rebuildAliases } from '../host/mail-aliases.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Read and edit mail aliases, in `/etc/aliases` or the file that the setting `aliases.file` names. After a change, Brine runs `newaliases` if it is installed.',
  example: `
brine '*' aliases.set_target root ops@example.com
brine '*' aliases.list_aliases`,
  differences: [
    'An alias that goes on over several lines is one alias. Salt takes each line for an alias.',
    'A line break in a name or target is refused. Salt adds lines to the file.',
    'If `newaliases` fails, so does the function. Salt ignores that.',
  ],
};

export const traits: FunctionTraits = { editsFiles: true };

const { reader } = functionsOf({}, async (context) => (await MailAliases.open(context)).targets());

const aliasArgs = { alias: aliasName.describe('The name that mail is sent to, such as `root`.') };

async function setAlias(context: Context, alias: string, target?: string): Promise<boolean> {
  const file = await MailAliases.open(context);
  if (file.targets().get(alias) === target) return true;
  await file.set(alias, target);
  await rebuildAliases(context);
  return true;
}

export const list_aliases = reader(
  'Return every mail alias with its target.',
  {},
  (targets) => new Dict(targets),
);

export const get_target = reader(
  'Return the target of a mail alias, or empty text if there is no such alias.',
  aliasArgs,
  (targets, { alias }) => targets.get(alias) ?? '',
);

export const has_target = reader(
  'Return whether a mail alias has exactly this target.',
  {
    ...aliasArgs,
    target: aliasTarget.describe(
      'The whole target to compare with. A list must be in the same order as in the file.',
    ),
  },
  (targets, { alias, target }) => targets.get(alias) === target,
);

export const set_target = defineFunction({
  summary: 'Add a mail alias, or replace its target.',
  args: {
    ...aliasArgs,
    target: aliasTarget.describe('Where that mail goes: users, addresses, files or commands.'),
  },
  effect: 'changes-host',
  run: ({ alias, target }, context) => setAlias(context, alias, target),
});

export const rm_alias = defineFunction({
  summary: 'Remove a mail alias.',
  args: aliasArgs,
  effect: 'changes-host',
  run: ({ alias }, context) => setAlias(context, alias),
});
