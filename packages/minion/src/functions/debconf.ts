import { BrineError } from '@brine/common/errors/error.ts';
import { restArguments } from '@brine/common/registry/bind-arguments.ts';
import { remembered } from '@brine/common/values/remember.ts';
import { str } from '@brine/common/values/repr.ts';
import { flag, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { defineFunction } from '../define/define-function.ts';
import {
  answerText,
  answerType,
  debconfName,
  loadSelections,
  readSelections,
  setSelection,
} from '../host/debconf.ts';
import { fromRaw, plainText } from '../host/files/edit/text-file.ts';
import { notFound } from '../sources/choose.ts';
import { readSource } from '../sources/script.ts';

const saltenv = scalarText.default('base');

async function byOwner(context: Context, withEmpty: boolean): Promise<Map<string, string[][]>> {
  const owners = new Map<string, string[][]>();
  for (const { owner, question, type, value } of await readSelections(context)) {
    if (value || withEmpty) remembered(owners, owner, () => []).push([question, type, value]);
  }
  return owners;
}

export async function fetchSelections(
  ...[context, source, options]: Parameters<typeof readSource>
): Promise<string> {
  const bytes = await readSource(context, source, options);
  if (!bytes) throw notFound(context, source);
  return fromRaw(plainText(bytes));
}

async function loadFile(...source: Parameters<typeof fetchSelections>): Promise<boolean> {
  await loadSelections(source[0], await fetchSelections(...source));
  return true;
}

export const get_selections = defineFunction({
  summary: 'Every answer that debconf holds, as `[question, type, value]` by package.',
  args: { fetchempty: flag.default(true) },
  effect: 'reads-host',
  run: async ({ fetchempty }, context) => new Dict(await byOwner(context, fetchempty)),
});

export const show = defineFunction({
  summary: "A package's answers, or None.",
  args: { name: scalarText },
  effect: 'reads-host',
  run: async ({ name }, context) => (await byOwner(context, true)).get(name) ?? null,
});

export const set = defineFunction({
  summary: "Answer one of a package's questions. Further words join the value.",
  args: {
    package: debconfName,
    question: debconfName,
    type: answerType,
    value: answerText,
    extra: restArguments,
  },
  effect: 'changes-host',
  async run({ package: owner, question, type, ...words }, context) {
    const text = answerText.safeParse([words.value, ...words.extra.map(str)].join(' ')).data;
    if (text === undefined) throw new BrineError('the value must be a single line');
    const value = type === 'boolean' ? text.toLowerCase() : text;
    await setSelection(context, { owner, question, type, value });
    return true;
  },
});

export const set_file = defineFunction({
  summary: 'Load a file of answers.',
  args: { path: scalarText, saltenv },
  effect: 'changes-host',
  run: ({ path, ...options }, context) => loadFile(context, path, options),
});

export const set_template = defineFunction({
  summary: 'Load a template of answers.',
  args: {
    path: scalarText,
    template: scalarText,
    context: mapping.optional(),
    defaults: mapping.optional(),
    saltenv,
  },
  effect: 'changes-host',
  run: ({ path, ...options }, context) => loadFile(context, path, options),
});
