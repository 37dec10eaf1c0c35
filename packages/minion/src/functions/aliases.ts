import { Dict } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { defineFunction, type FunctionTraits } from '../define/define-function.ts';
import { functionsOf } from '../define/functions-of.ts';
import { aliasName, aliasTarget, MailAliases, rebuildAliases } from '../host/mail-aliases.ts';

export const traits: FunctionTraits = { editsFiles: true };

const { reader } = functionsOf({}, async (context) => (await MailAliases.open(context)).targets());

async function setAlias(context: Context, alias: string, target?: string): Promise<boolean> {
  const file = await MailAliases.open(context);
  if (file.targets().get(alias) === target) return true;
  await file.set(alias, target);
  await rebuildAliases(context);
  return true;
}

export const list_aliases = reader(
  'The targets of all mail aliases.',
  {},
  (targets) => new Dict(targets),
);

export const get_target = reader(
  'The target of a mail alias; empty if there is none.',
  { alias: aliasName },
  (targets, { alias }) => targets.get(alias) ?? '',
);

export const has_target = reader(
  'Whether a mail alias has exactly this target.',
  { alias: aliasName, target: aliasTarget },
  (targets, { alias, target }) => targets.get(alias) === target,
);

export const set_target = defineFunction({
  summary: 'Set a mail alias.',
  args: { alias: aliasName, target: aliasTarget },
  effect: 'changes-host',
  run: ({ alias, target }, context) => setAlias(context, alias, target),
});

export const rm_alias = defineFunction({
  summary: 'Remove a mail alias.',
  args: { alias: aliasName },
  effect: 'changes-host',
  run: ({ alias }, context) => setAlias(context, alias),
});
