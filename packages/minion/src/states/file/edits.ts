import { dirname } from 'node:path';
import { BrineError } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { unsupported, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { str } from '@brine/common/values/repr.ts';
import { anyValue, flag, mapping, scalarText, whole } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { change, defineState, failed, unchanged, type Plan } from '../../define/define-state.ts';
import { fileDiffStandIn, HIDDEN, type Asked } from '../../host/files/diff-privacy.ts';
import { describeChange } from '../../host/files/diff.ts';
import { blockEdit } from '../../host/files/edit/block.ts';
import { CommentedLines } from '../../host/files/edit/comment.ts';
import { setKeys, type KeyReport } from '../../host/files/edit/key-value.ts';
import { lineEdit } from '../../host/files/edit/line.ts';
import { replaceEdit } from '../../host/files/edit/replace.ts';
import {
  applyEdit,
  openForEdit,
  plainText,
  saveEdit,
  type TextEdit,
} from '../../host/files/edit/text-file.ts';
import type { Editable, Encoded } from '../../host/files/edit/transcode.ts';
import { Wanted } from '../../host/files/owner.ts';
import {
  account,
  anyPath,
  blockParameters,
  commentParameters,
  encodingParameters,
  lineParameters,
  optionalMode,
  replaceParameters,
  showChanges,
} from '../../host/files/parameters.ts';
import { isFile, isFolder, statusOf } from '../../host/files/status.ts';
import { accumulatorsFor } from './accumulated.ts';
import { requireAbsolute } from './parameters.ts';
import { readSources, textSourceParameters } from './text-sources.ts';
import { planWholeFile } from './whole-file.ts';

const NO_CHANGES = 'No changes needed to be made';
const COMMENTS = { would: 'Changes would be made', did: 'Changes were made' };

export function openExisting(name: string, encoded: Encoded = {}): Editable {
  requireAbsolute(name);
  if (!isFile(name)) throw new BrineError(`${name}: file not found`);
  return openForEdit(name, encoded);
}

interface Edited extends Asked, Encoded {
  readonly name: string;
  readonly backup: string;
  readonly file_mode?: number | undefined;
}

/** As in Salt, these states give True for a diff that `show_changes` hides. */
function diffOf(args: Edited, before: Buffer, after: Buffer, context: Context): string | true {
  const standIn = fileDiffStandIn(context, args, args.name, args.file_mode);
  return standIn === HIDDEN || (standIn ?? describeChange(before, after));
}

function planEdit(args: Edited, edit: TextEdit, context: Context, comments = COMMENTS): Plan {
  const { before, stored } = openExisting(args.name, args);
  const after = applyEdit(before, edit);
  if (after.equals(before)) return unchanged(NO_CHANGES);
  const diff = diffOf(args, before, after, context);
  const bytes = stored(after);
  return change(dict({ diff }), comments, () => saveEdit(args.name, bytes, args.backup));
}

export const replace = defineState({
  summary: 'Replace what a regular expression matches in a file.',
  args: {
    name: anyPath.describe('The absolute path of the file to edit.'),
    ...replaceParameters,
    encoding: encodingParameters.encoding,
  },
  differences: [
    'A file that is not UTF-8 is edited, and its other bytes are kept. Salt empties the file and fails.',
    'The edited file gets a new inode, unless it has hard links or is mounted. Salt keeps the inode.',
    'A number as `pattern` is read as text. Salt raises an exception.',
  ],
  plan(args, context) {
    requireAbsolute(args.name);
    if (args.ignore_if_missing && !statusOf(args.name)) return unchanged(NO_CHANGES);
    return planEdit(args, replaceEdit(args), context, {
      ...COMMENTS,
      would: 'Changes would have been made',
    });
  },
});

export const line = defineState({
  summary: 'Add, replace or delete one line of a file.',
  args: {
    name: anyPath.describe('The absolute path of the file to edit.'),
    ...lineParameters,
    create: flag.default(false).describe('Create the file if it is missing, rather than fail.'),
    user: account.describe(
      'The user who should own the file. Without it, an existing file keeps its owner.',
    ),
    group: account.describe(
      'The group that the file should have. Without it, an existing file keeps its group.',
    ),
    file_mode: optionalMode.describe("The mode that the file should have, such as `'0644'`."),
    quiet: lineParameters.quiet.describe(
      'Ignored. A missing file fails the state unless `create` is True.',
    ),
  },
  differences: [
    'With `insert`, or with `ensure` beside an indented line, the line is added once. Salt adds it again in every run.',
    '`location: end` adds only the line. Salt adds a blank line before it, and no line break after it.',
    'A change of `user`, `group` or `file_mode` is listed in the changes. Salt makes it without a report.',
    "A dry run with `create` and no file reports a pending change. Salt's fails.",
  ],
  async plan(args, context) {
    const { name } = args;
    requireAbsolute(name);
    const edit = lineEdit(args);
    const wanted = await Wanted.of({ ...args, mode: args.file_mode });
    if (args.create && !statusOf(name)) {
      const bytes = applyEdit(Buffer.alloc(0), edit);
      const diff = bytes.length === 0 || diffOf(args, Buffer.alloc(0), bytes, context);
      return change(dict({ diff }), COMMENTS, () => {
        if (!isFolder(dirname(name))) throw new BrineError('Parent directory not present');
        return writeAtomic(name, bytes, wanted.permissions());
      });
    }
    const text = planEdit(args, edit, context);
    const access = planWholeFile(
      { name, wanted, body: undefined, makedirs: false, show_changes: false },
      context,
    );
    if (access.kind === 'settled') return text;
    return change(new Dict([...text.changes, ...access.changes]), COMMENTS, async () => {
      await access.apply();
      if (text.kind === 'change') await text.apply();
    });
  },
});

export const blockreplace = defineState({
  summary:
    'Keep the text between two marker lines of a file. The block is `content`, then any text from `file.accumulated`, then that of the sources.',
  args: {
    name: anyPath.describe('The absolute path of the file to edit.'),
    ...blockParameters,
    ...textSourceParameters,
  },
  async plan(args, context) {
    const all = [...accumulatorsFor(args.name, context).values()];
    const own = all.filter(({ targets }) => targets.has(context.declaration.get('__id__') ?? null));
    const gathered = (own.length > 0 ? own : all).flatMap(({ texts }) => texts.map(str));
    const inline = (args.content === '' ? gathered : [args.content, ...gathered]).join('\n');
    const content = inline + (await readSources(args, context)).join('');
    return planEdit(args, blockEdit({ ...args, content }), context);
  },
});

const toggleParameters = {
  name: anyPath.describe('The absolute path of the file to edit.'),
  ...commentParameters,
  ...encodingParameters,
};

/** `explain` gives the plan for a file in which no line changes. */
function planToggle(
  args: Arguments<typeof toggleParameters>,
  how: 'comment' | 'uncomment',
  context: Context,
  explain: (lines: CommentedLines, raw: string) => Plan,
): Plan {
  const { name, backup } = args;
  const { before, stored } = openExisting(name, args);
  const lines = new CommentedLines(args.regex, args.char);
  const after = applyEdit(before, (raw) => lines[how](raw));
  if (after.equals(before)) return explain(lines, plainText(before));
  const bytes = stored(after);
  const did = `${how === 'comment' ? 'Commented' : 'Uncommented'} lines successfully`;
  const comments = { would: `File ${name} is set to be updated`, did };
  return change(new Dict([[name, 'updated']]), comments, async () => {
    await saveEdit(name, bytes, backup);
    const diff = fileDiffStandIn(context, args, name) ?? describeChange(before, after);
    return { changes: dict({ diff }) };
  });
}

export const comment = defineState({
  summary: 'Comment out the lines that start with a match of a regular expression.',
  args: {
    ...toggleParameters,
    ignore_missing: flag.default(false).describe('Succeed if no line matches, rather than fail.'),
  },
  differences: [
    'A line that is already a comment is left alone. Salt may comment it again.',
    'A pattern that is found only in a comment, after a space, counts as already commented. Salt fails.',
  ],
  plan: (args, context) =>
    planToggle(args, 'comment', context, (lines, raw) => {
      if (lines.anyCommented(raw)) return unchanged('Pattern already commented');
      if (args.ignore_missing) return unchanged('Pattern not found and ignore_missing set to True');
      if (lines.anyMention(raw))
        return failed(`${args.regex}: Pattern not found at the start of a line`);
      return failed(`${args.regex.replace(/^\^|\$$/g, '')}: Pattern not found`);
    }),
});

export const uncomment = defineState({
  summary:
    'Uncomment the lines that match a regular expression. It fails if no line matches, with or without a comment character.',
  args: toggleParameters,
  plan: (args, context) =>
    planToggle(args, 'uncomment', context, (lines, raw) =>
      lines.anyActive(raw)
        ? unchanged('Pattern already uncommented')
        : failed(`${args.regex}: Pattern not found`),
    ),
});

export const keyvalue = defineState({
  summary:
    'Set values in a file that has one `key=value` setting to a line, such as `sshd_config`.',
  args: {
    name: anyPath.describe('The absolute path of the file to edit.'),
    key: scalarText.optional().describe('The key to set: all of the line before `separator`.'),
    value: anyValue
      .optional()
      .describe('The value for `key`. A final line break is dropped, and any other is an error.'),
    key_values: mapping
      .optional()
      .describe('Several keys with their values, in place of `key` and `value`.'),
    separator: scalarText
      .default('=')
      .describe(
        "The exact text between a key and its value, with any spaces, such as `' = '` or `' '`.",
      ),
    append_if_not_found: flag
      .default(false)
      .describe(
        'Add a missing key at the end of the file. Without this or `prepend_if_not_found`, a missing key is not added.',
      ),
    prepend_if_not_found: flag
      .default(false)
      .describe('Add a missing key at the start of the file.'),
    search_only: unsupported,
    show_changes: showChanges,
    ignore_if_missing: flag
      .default(false)
      .describe('Succeed if the file does not exist, rather than fail.'),
    count: whole
      .default(1)
      .describe(
        'How many lines should set each key. Further lines for the key are removed. With -1, all its lines are updated and none is removed.',
      ),
    uncomment: scalarText
      .optional()
      .describe(
        "The characters to strip from the start of a commented-out setting to turn it on, such as `'# '`.",
      ),
    key_ignore_case: flag.default(false).describe('Match keys whatever their case.'),
    value_ignore_case: flag
      .default(false)
      .describe('Leave a value alone if it differs only in case.'),
    create_if_missing: flag
      .default(false)
      .describe('If the file does not exist, create it with these settings.'),
    prune: flag
      .default(false)
      .describe(
        'Remove every line that sets none of the given keys, comments and blank lines included.',
      ),
  },
  differences: [
    'A line break in a value, or the separator in a key, fails the state. Salt adds lines in every run.',
    'With `show_changes: False`, a change is still reported, with its diff hidden. Salt reports no changes, so nothing that watches the state runs.',
    'A key that is appended to a file with no final line break starts a new line. Salt joins it to the last line.',
  ],
  plan(args, context) {
    const { name, key, value = null, key_values } = args;
    const single = key !== undefined && value !== null;
    if (single && key_values)
      return failed('file.keyvalue can not combine key_values with key and value');
    const values = single ? new Dict([[key, value]]) : key_values;
    if (!values?.size)
      return failed('file.keyvalue key and value not supplied and key_values is empty');
    const creates = args.create_if_missing && !statusOf(name);
    if (!creates && !isFile(name))
      return (args.ignore_if_missing ? unchanged : failed)(`unable to open ${name}`);
    requireAbsolute(name);
    const rules = { ...args, append_if_not_found: creates || args.append_if_not_found };
    const report: KeyReport = { rows: [], changedLines: 0 };
    const before = creates ? Buffer.alloc(0) : openExisting(name).before;
    const after = applyEdit(before, (raw) => setKeys(raw, values, rules, report));
    const { rows, changedLines } = report;
    if (changedLines === 0) return unchanged('');
    const comments = {
      would: `File ${name} is set to be changed (${changedLines} lines)`,
      did: `Changed ${changedLines} lines`,
    };
    const diff = fileDiffStandIn(context, args, name) ?? rows.join('');
    return change(dict({ diff }), comments, () => {
      if (!isFolder(dirname(name))) throw new BrineError('Parent directory not present');
      return saveEdit(name, after);
    });
  },
});
