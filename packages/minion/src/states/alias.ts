import { failureOf } from '@brine/common/errors/error.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { change, defineState, unchanged, type Applied } from '../define/define-state.ts';
import { aliasName, aliasTarget, MailAliases, rebuildAliases } from '../host/mail-aliases.ts';

async function write(
  context: Context,
  file: MailAliases,
  name: string,
  target?: string,
): Promise<Applied> {
  await file.set(name, target);
  const fault = await failureOf(rebuildAliases(context));
  const comment = fault && `${file.path} was changed, but newaliases failed: ${fault}`;
  return { result: !fault, changes: dict({ alias: name }), comment };
}

export const present = defineState({
  summary: 'Keep a mail alias, with one target or a list of them.',
  args: { name: aliasName, target: aliasTarget },
  async plan({ name, target }, context) {
    const file = await MailAliases.open(context);
    if (file.targets().get(name) === target) return unchanged(`Alias ${name} already present`);
    const written = context.declaration.get('target');
    const pair = `${name} -> ${Array.isArray(written) ? str(written) : target}`;
    const comments = { would: `Alias ${pair} is set to be added`, did: `Set email alias ${pair}` };
    return change(new Dict(), comments, () => write(context, file, name, target));
  },
});

export const absent = defineState({
  summary: 'Keep a mail alias out of the aliases file.',
  args: { name: aliasName },
  async plan({ name }, context) {
    const file = await MailAliases.open(context);
    if (!file.targets().has(name)) return unchanged(`Alias ${name} already absent`);
    const comments = { would: `Alias ${name} is set to be removed`, did: `Removed alias ${name}` };
    return change(new Dict(), comments, () => write(context, file, name));
  },
});
