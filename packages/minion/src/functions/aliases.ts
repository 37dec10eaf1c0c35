import { Dict } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { defineFunction, type FunctionTraits } from '../define/define-function.ts';
import { aliasName, aliasTarget, MailAliases, rebuildAliases } from '../host/mail-aliases.ts';

export const traits: FunctionTraits = { editsFiles: true };

const targetsOf = async (context: Context): Promise<Map<string, string>> =>
  (await MailAliases.open(context)).targets();

async function setAlias(context: Context, alias: string, target?: string): Promise<boolean> {
  const file = await MailAliases.open(context);
  if (file.targets().get(alias) === target) return true;
  await file.set(alias, target);
  await rebuildAliases(context);
  return true;
}

export const list_aliases = defineFunction({
  summary: 'The targets of all mail aliases.',
  args: {},
  effect: 'reads-host',
  run: async (_, context) => new Dict(await targetsOf(context)),
});

export const get_target = defineFunction({
  summary: 'The target of a mail alias; empty if there is none.',
  args: { alias: aliasName },
  effect: 'reads-host',
  run: async ({ alias }, context) => (await targetsOf(context)).get(alias) ?? '',
});

export const has_target = defineFunction({
  summary: 'Whether a mail alias has exactly this target.',
  args: { alias: aliasName, target: aliasTarget },
  effect: 'reads-host',
  run: async ({ alias, target }, context) => (await targetsOf(context)).get(alias) === target,
});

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
