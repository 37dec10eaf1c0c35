import { dirname } from 'node:path';
import { BrineError } from '@brine/common/errors/error.ts';
import { splitLines } from '@brine/common/python/text.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { str } from '@brine/common/values/repr.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, flag } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { change, defineState, unchanged, type Plan } from '../../define/define-state.ts';
import { fileDiffStandIn } from '../../host/files/diff-privacy.ts';
import { describeChange, diffRows } from '../../host/files/diff.ts';
import { hasPassage } from '../../host/files/edit/passage.ts';
import {
  applyEdit,
  plainText,
  saveEdit,
  toRaw,
  withFinalNewline,
} from '../../host/files/edit/text-file.ts';
import { transcode } from '../../host/files/edit/transcode.ts';
import { makeFolders } from '../../host/files/folders.ts';
import { anyPath, encodingParameters, showChanges } from '../../host/files/parameters.ts';
import { isFolder, statusOf } from '../../host/files/status.ts';
import { openExisting } from './edits.ts';
import { requireAbsolute } from './parameters.ts';
import { readSources, textSourceParameters } from './text-sources.ts';

const parameters = {
  name: anyPath.describe('The absolute path of the file. It is created if it is missing.'),
  text: takes(
    'text or a list',
    anyValue
      .optional()
      .describe(
        'The text to add, as whole lines. Each item of a list is looked for, and added, separately. It is ignored if there is a `source` or `sources`.',
      ),
  ),
  makedirs: flag.default(false).describe('Create the missing folders above the file.'),
  show_changes: showChanges,
  ...textSourceParameters,
  ...encodingParameters,
};

interface Addition {
  readonly verb: string;
  /** Which of the raw passages the file's raw text lacks. */
  lacking(raw: string, passages: string[]): string[];
  add(raw: string, lines: string): string;
  describe(before: Buffer, after: Buffer): string;
}

/** Each passage as whole lines of raw text. */
async function findPassages(
  args: Arguments<typeof parameters>,
  context: Context,
): Promise<string[]> {
  const { text = null } = args;
  const sourced = await readSources(args, context);
  if (sourced.length === 0 && text === null)
    throw new BrineError('No text found to add. Nothing added');
  const given = sourced.length > 0 ? sourced : (Array.isArray(text) ? text : [text]).map(str);
  return given.map((passage) =>
    toRaw(
      splitLines(passage)
        .map((line) => `${line}\n`)
        .join(''),
    ),
  );
}

async function planAddition(
  args: Arguments<typeof parameters>,
  context: Context,
  addition: Addition,
): Promise<Plan> {
  const { name } = args;
  requireAbsolute(name);
  const exists = statusOf(name) !== undefined;
  const { before, stored } = exists
    ? openExisting(name, args)
    : transcode(name, Buffer.alloc(0), args);
  const lines = addition.lacking(plainText(before), await findPassages(args, context)).join('');
  if (exists && lines === '') return unchanged(`File ${name} is in correct state`);
  const after = applyEdit(before, (raw) => addition.add(raw, lines));
  const bytes = stored(after);
  const changes = dict({
    diff: fileDiffStandIn(context, args, name) ?? addition.describe(before, after),
  });
  const comments = {
    would: `File ${name} is set to be ${exists ? 'updated' : 'created'}`,
    did: `${addition.verb} ${lines.split('\n').length - 1} lines`,
  };
  return change(exists ? changes : dict({ new: name }), comments, async () => {
    if (args.makedirs) makeFolders(dirname(name));
    if (!isFolder(dirname(name))) throw new BrineError(`${name}: file not found`);
    await saveEdit(name, bytes);
    return lines === '' ? {} : { changes };
  });
}

const absentFrom = (raw: string, passages: string[]): string[] =>
  passages.filter((passage) => !hasPassage(raw, passage));

export const append = defineState({
  summary: 'Add text to the end of a file, unless the file already has it.',
  args: {
    ...parameters,
    ignore_whitespace: flag
      .default(true)
      .describe(
        'Count the text as present even if its spacing in the file differs. With False, the exact text is looked for, also within a line.',
      ),
  },
  differences: [
    'With no text to add, the state fails. Salt appends the word `None`.',
    'With `ignore_whitespace: False`, the text is looked for literally. Salt reads it as a regular expression.',
  ],
  plan: (args, context) =>
    planAddition(args, context, {
      verb: 'Appended',
      lacking: (raw, passages) =>
        args.ignore_whitespace
          ? absentFrom(raw, passages)
          : passages.filter((passage) => !raw.includes(passage.slice(0, -1))),
      add: (raw, lines) => withFinalNewline(raw) + lines,
      // Salt writes this one diff with blank lines after its headings.
      describe: (before, after) =>
        diffRows(splitLines(before.toString()), splitLines(after.toString())).join('\n'),
    }),
});

export const prepend = defineState({
  summary: 'Add text to the start of a file, unless the file already has it.',
  args: {
    ...parameters,
    header: flag
      .default(false)
      .describe(
        'Count the text as present only if the file starts with exactly that text. Otherwise it may be anywhere, with any spacing.',
      ),
  },
  plan: (args, context) =>
    planAddition(args, context, {
      verb: 'Prepended',
      lacking(raw, passages) {
        if (!args.header) return absentFrom(raw, passages);
        return withFinalNewline(raw).startsWith(passages.join('')) ? [] : passages;
      },
      add: (raw, lines) => lines + raw,
      describe: describeChange,
    }),
});
