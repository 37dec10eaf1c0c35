import * as z from 'zod';
import { failureOf } from '@brine/common/errors/error.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { fields, flag, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { change, defineState, unchanged } from '../define/define-state.ts';
import { fetchSelections } from '../functions/debconf.ts';
import {
  answerText,
  answerType,
  debconfName,
  except,
  heldSelections,
  lacking,
  loadSelections,
  parseSelections,
  requireDebconfUtils,
  setSelection,
  type Selection,
} from '../host/debconf.ts';
import { isFile } from '../host/files/status.ts';
import { optionalName } from '../host/parameters.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Answers to the questions that Debian packages ask when they are installed. Set them before installing the package.',
  example: `
postfix-answers:
  debconf.set:
    - name: postfix
    - data:
        postfix/main_mailer_type: {type: select, value: Internet Site}
        postfix/mailname: {type: string, value: mail.example.com}`,
  guide: 'system.md#debconf',
  differences: ['If `debconf-set-selections` fails, so does the state. Salt ignores that.'],
};

const ALREADY_SET = 'All specified answers are already set';

const answer = z.discriminatedUnion('type', [
  z.object({ type: z.literal('boolean'), value: flag.transform(String) }),
  z.object({
    type: answerType.exclude(['boolean']),
    value: z.preprocess((value) => (value === null ? '' : value), answerText),
  }),
]);

const answers = fields(z.record(debconfName, fields(answer)));

const shown = ({ type, value }: Selection): string =>
  type === 'password' ? '(password hidden)' : value;

export const set = defineState({
  summary: "Keep the answers to a package's questions. This needs the package `debconf-utils`.",
  args: {
    name: debconfName.describe('The package that asks the questions, such as `postfix`.'),
    data: answers.describe(
      'For each question, a mapping with its `type`, such as `string`, `boolean`, `select` or `password`, and its `value`.',
    ),
  },
  differences: [
    "A boolean that is the quoted text `'false'` sets `false`. Salt sets `true`.",
    'A `value` of None sets empty text. Salt sets the word `None`.',
    'A dry run hides a password. Salt shows it.',
  ],
  async plan({ name: owner, data }, context) {
    const wanted = Object.entries(data).map(([question, given]) => ({ owner, question, ...given }));
    const pending = await lacking(context, wanted);
    if (pending.length === 0) return unchanged(ALREADY_SET);
    const kept = wanted.filter((one) => !pending.includes(one)).map((one) => `${one.question} `);
    const comment = kept.length > 0 ? `Unchanged answers: ${kept.join('')}` : '';
    const predicted = new Dict(pending.map((one) => [one.question, `New value: ${shown(one)}`]));
    return change(predicted, { would: comment, did: comment }, async () => {
      requireDebconfUtils();
      const changes = new Dict();
      for (const selection of pending) {
        const fault = await failureOf(setSelection(context, selection));
        if (fault) return { result: false, changes, comment: fault };
        changes.set(selection.question, shown(selection));
      }
      return { changes };
    });
  },
});

export const set_file = defineState({
  summary:
    'Load a file of answers in every run, and report the answers that this changed, other than passwords.',
  args: {
    name: scalarText.describe('Only a label.'),
    source: scalarText.describe(
      'The file, with lines of `PACKAGE QUESTION TYPE VALUE`: a `salt://` or web address, or an absolute path.',
    ),
    template: optionalName.describe(
      'The template language to render the file with first, such as `jinja`.',
    ),
    context: mapping.optional().describe('Variables for the template. They override `defaults`.'),
    defaults: mapping
      .optional()
      .describe('Variables for the template, where `context` does not set them.'),
  },
  differences: [
    'An answer that changes is reported as a change. Salt reports none.',
    'A dry run has the result True if every answer is already set. Salt shows the state as pending.',
  ],
  plan: ({ source, ...options }, context) => ({
    kind: 'change',
    changes: new Dict(),
    would: 'Debconf selections would have been set.',
    did: 'Debconf selections were set.',
    // Answers that are already right are loaded too, as that marks their questions as seen.
    async apply() {
      const before = await heldSelections(context);
      await loadSelections(context, await fetchSelections(context, source, options));
      // A package clears a password once it has read it, so that would be a change in each run.
      const changed = except(await heldSelections(context), before).filter(
        ({ type }) => type !== 'password',
      );
      return { changes: new Dict(changed.map(({ question, value }) => [question, value])) };
    },
    async predict() {
      // An earlier state may yet make a local file.
      if (source.startsWith('/') && !isFile(source)) return {};
      const text = (await fetchSelections(context, source, options)).replaceAll('\\\n', '');
      const wanted = parseSelections(text).filter(({ type }) => type !== 'seen');
      const held = wanted.length > 0 && (await lacking(context, wanted)).length === 0;
      return held ? { result: true, comment: ALREADY_SET } : {};
    },
  }),
});
