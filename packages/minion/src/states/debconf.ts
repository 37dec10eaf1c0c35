import * as z from 'zod';
import { failureOf } from '@brine/common/errors/error.ts';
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
  summary: "Keep the answers to a package's questions. `data` gives each a `type` and a `value`.",
  args: { name: debconfName, data: answers },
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
  summary: 'Load a file of answers, as `debconf-set-selections` reads them.',
  args: {
    name: scalarText,
    source: scalarText,
    template: optionalName,
    context: mapping.optional(),
    defaults: mapping.optional(),
  },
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
