import { failureOf } from '@brine/common/errors/error.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { change, defineState, unchanged, type Applied } from '../define/define-state.ts';
import { aliasName, aliasTarget, MailAliases, rebuildAliases } from '../host/mail-aliases.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Mail aliases, in `/etc/aliases` or the file that the setting `aliases.file` names.',
  example: `
root:
  alias.present:
    - target: [ops@example.com, backup]`,
  differences: [
    'An alias that goes on over several lines is one alias. Salt takes each line for an alias.',
    'If `newaliases` fails, so does the state. Salt ignores that.',
  ],
};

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
  args: {
    name: aliasName.describe('The name that mail is sent to, such as `root`.'),
    target: aliasTarget.describe('Where that mail goes: users, addresses, files or commands.'),
  },
  differences: ['A line break in the name or target is refused. Salt adds lines to the file.'],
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
  args: { name: aliasName.describe('The alias to remove.') },
  async plan({ name }, context) {
    const file = await MailAliases.open(context);
    if (!file.targets().has(name)) return unchanged(`Alias ${name} already absent`);
    const comments = { would: `Alias ${name} is set to be removed`, did: `Removed alias ${name}` };
    return change(new Dict(), comments, () => write(context, file, name));
  },
});
