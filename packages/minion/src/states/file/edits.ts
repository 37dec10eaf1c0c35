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
  args: { name: anyPath, ...replaceParameters, encoding: encodingParameters.encoding },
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
  summary: 'Ensure, replace, insert or delete one line of a file.',
  args: {
    name: anyPath,
    ...lineParameters,
    create: flag.default(false),
    user: account,
    group: account,
    file_mode: optionalMode,
  },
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
  summary: 'Keep the text between two marker lines of a file.',
  args: { name: anyPath, ...blockParameters, ...textSourceParameters },
  async plan(args, context) {
    const all = [...accumulatorsFor(args.name, context).values()];
    const own = all.filter(({ targets }) => targets.has(context.declaration.get('__id__') ?? null));
    const gathered = (own.length > 0 ? own : all).flatMap(({ texts }) => texts.map(str));
    const inline = (args.content === '' ? gathered : [args.content, ...gathered]).join('\n');
    const content = inline + (await readSources(args, context)).join('');
    return planEdit(args, blockEdit({ ...args, content }), context);
  },
});

const toggleParameters = { name: anyPath, ...commentParameters, ...encodingParameters };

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
  args: { ...toggleParameters, ignore_missing: flag.default(false) },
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
  summary: 'Take the comment character from the lines that match a regular expression.',
  args: toggleParameters,
  plan: (args, context) =>
    planToggle(args, 'uncomment', context, (lines, raw) =>
      lines.anyActive(raw)
        ? unchanged('Pattern already uncommented')
        : failed(`${args.regex}: Pattern not found`),
    ),
});

export const keyvalue = defineState({
  summary: 'Set the values of keys in a file of key and value lines.',
  args: {
    name: anyPath,
    key: scalarText.optional(),
    value: anyValue.optional(),
    key_values: mapping.optional(),
    separator: scalarText.default('='),
    append_if_not_found: flag.default(false),
    prepend_if_not_found: flag.default(false),
    search_only: unsupported,
    show_changes: flag.optional(),
    ignore_if_missing: flag.default(false),
    count: whole.default(1),
    uncomment: scalarText.optional(),
    key_ignore_case: flag.default(false),
    value_ignore_case: flag.default(false),
    create_if_missing: flag.default(false),
    prune: flag.default(false),
  },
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
