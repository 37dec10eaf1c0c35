import { BrineError } from '@brine/common/errors/error.ts';
import { restArguments } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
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

export const moduleDoc: ModuleDoc = {
  summary:
    'Read and set the answers to the questions that Debian packages ask. Reading needs the package `debconf-utils`.',
  example: `
brine '*' debconf.show tzdata
brine '*' debconf.set postfix postfix/mailname string mail.example.com`,
  guide: 'system.md#debconf',
};

const saltenv = scalarText
  .default('base')
  .describe('The environment in which to find a `salt://` file.');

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
  args: {
    fetchempty: flag.default(true).describe('Includes the questions whose answer is empty.'),
  },
  effect: 'reads-host',
  run: async ({ fetchempty }, context) => new Dict(await byOwner(context, fetchempty)),
});

export const show = defineFunction({
  summary: "A package's answers, each as `[question, type, value]`, or None if it has none.",
  args: { name: scalarText.describe('The package that asks the questions, such as `tzdata`.') },
  effect: 'reads-host',
  run: async ({ name }, context) => (await byOwner(context, true)).get(name) ?? null,
});

export const set = defineFunction({
  summary: "Set the answer to one of a package's questions.",
  args: {
    package: debconfName.describe('The package that asks the question, such as `postfix`.'),
    question: debconfName.describe("The question's full name, such as `postfix/mailname`."),
    type: answerType.describe('The kind of answer that the question takes.'),
    value: answerText.describe('The answer, on one line.'),
    extra: restArguments.describe(
      'More words of the answer, which are joined to `value` with spaces.',
    ),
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
  args: {
    path: scalarText.describe(
      'The file, with lines of `PACKAGE QUESTION TYPE VALUE`: a `salt://` or web address, or an absolute path.',
    ),
    saltenv,
  },
  effect: 'changes-host',
  run: ({ path, ...options }, context) => loadFile(context, path, options),
});

export const set_template = defineFunction({
  summary: 'Render a template, and load the result as a file of answers.',
  args: {
    path: scalarText.describe('The template: a `salt://` or web address, or an absolute path.'),
    template: scalarText.describe('The template language, such as `jinja`.'),
    context: mapping.optional().describe('Variables for the template. They override `defaults`.'),
    defaults: mapping
      .optional()
      .describe('Variables for the template, where `context` does not set them.'),
    saltenv,
  },
  effect: 'changes-host',
  run: ({ path, ...options }, context) => loadFile(context, path, options),
});
