import { appendFileSync, readFileSync } from 'node:fs';
import { BrineError } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { runProcess } from '@brine/common/process/run.ts';
import { restArguments, unsupported } from '@brine/common/registry/bind-arguments.ts';
import { str } from '@brine/common/values/repr.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, flag, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { defineFunction, Outcome, type FunctionDefinition } from '../../define/define-function.ts';
import { splitWords } from '../../host/command.ts';
import { lastByteOf } from '../../host/files/content.ts';
import { fileDiffStandIn, HIDDEN, type Asked } from '../../host/files/diff-privacy.ts';
import { describeChange } from '../../host/files/diff.ts';
import { blockEdit } from '../../host/files/edit/block.ts';
import { CommentedLines } from '../../host/files/edit/comment.ts';
import { lineEdit } from '../../host/files/edit/line.ts';
import { findsPattern, replaceEdit } from '../../host/files/edit/replace.ts';
import {
  applyEdit,
  openForEdit,
  saveEdit,
  toRaw,
  type TextEdit,
} from '../../host/files/edit/text-file.ts';
import type { Encoded } from '../../host/files/edit/transcode.ts';
import {
  anyPath,
  backupSuffix,
  blockParameters,
  commentParameters,
  encodingParameters,
  lineParameters,
  replaceParameters,
} from '../../host/files/parameters.ts';
import { isFile, statusOf } from '../../host/files/status.ts';

const fileToEdit = anyPath.describe('The file to edit.');
const dryRun = flag.default(false).describe('Return the diff without changing the file.');

interface Edited extends Asked, Encoded {
  readonly path: string;
  readonly backup: string;
  readonly dry_run?: boolean;
}

/** Returns the diff, or with `show_changes=False` whether the file changed. */
async function runEdit(args: Edited, edit: TextEdit, context: Context): Promise<Value> {
  const { path, backup, dry_run } = args;
  const { before, stored } = openForEdit(path, args);
  const after = applyEdit(before, edit);
  const standIn = fileDiffStandIn(context, args, path);
  if (after.equals(before)) return standIn !== HIDDEN && '';
  const bytes = stored(after);
  if (!dry_run) await saveEdit(path, bytes, backup);
  return standIn === HIDDEN || (standIn ?? describeChange(before, after));
}

export const replace = defineFunction({
  summary:
    'Replace what a regular expression matches in a file. It returns the diff, or with `show_changes=False` whether the file changed.',
  args: {
    path: fileToEdit,
    ...replaceParameters,
    dry_run: dryRun,
    search_only: flag
      .default(false)
      .describe('Change nothing, and return whether the pattern matches.'),
    preserve_inode: anyValue
      .optional()
      .describe('Ignored. The file gets a new inode, unless it has hard links or is mounted.'),
    encoding: encodingParameters.encoding,
  },
  effect: 'changes-host',
  run(args, context) {
    if (args.ignore_if_missing && !statusOf(args.path)) return false;
    if (args.search_only)
      return findsPattern(openForEdit(args.path, args).before, args.pattern, args.flags);
    return runEdit(args, replaceEdit(args), context);
  },
});

export const line = defineFunction({
  summary:
    'Add, replace or delete one line of a file. It returns the diff, or False if nothing changed.',
  args: { path: fileToEdit, ...lineParameters },
  effect: 'changes-host',
  run: async (args, context) =>
    args.quiet && !isFile(args.path)
      ? false
      : (await runEdit(args, lineEdit(args), context)) || false,
});

export const blockreplace = defineFunction({
  summary: 'Replace the text between two marker lines of a file, and return the diff.',
  args: {
    path: fileToEdit,
    ...blockParameters,
    dry_run: dryRun,
    append_newline: blockParameters.append_newline.describe(
      'If True, add a line break after the content. Otherwise content that lacks one is joined to the end marker.',
    ),
  },
  effect: 'changes-host',
  run: (args, context) =>
    runEdit(args, blockEdit({ ...args, append_newline: args.append_newline ?? false }), context),
});

const betweenSlashes = (text: string): string => text.replaceAll('/', '\\/');

export const sed = defineFunction({
  summary:
    'Substitute text in a file with `sed`. It returns the `pid`, `retcode` and `stderr` of `sed`, or False if the file is missing.',
  args: {
    path: fileToEdit,
    before: scalarText.describe('The regular expression to look for, in the syntax of `sed`.'),
    after: scalarText.describe('The text that replaces each match.'),
    limit: scalarText
      .default('')
      .describe('A regular expression. Only the lines that match it are edited.'),
    backup: backupSuffix,
    options: scalarText
      .default('-r -e')
      .describe(
        'Options for `sed`, which go before the script. Leave out `-i`, since Brine writes the file itself.',
      ),
    flags: scalarText.default('g').describe('The flags of the `s` command, such as `gI`.'),
    escape_all: unsupported,
    negate_match: flag
      .default(false)
      .describe('Edit the lines that do not match `limit`, instead of those that do.'),
  },
  effect: 'changes-host',
  async run({ path, before, after, limit, backup, options, flags, negate_match }, context) {
    if (!statusOf(path)) return false;
    const lines = (limit && `/${betweenSlashes(limit)}/ `) + (negate_match ? '!' : '');
    const script = `${lines}s/${betweenSlashes(before)}/${betweenSlashes(after)}/${flags}`;
    // `sed -i` would drop extended attributes and leave a backup that others can read.
    const words = splitWords(options).filter((word) => !/^(-i|--in-place)$/.test(word));
    if (words.some((word) => /^(-[nrEsuz]*i|--in)/.test(word))) {
      throw new BrineError(
        'file.sed edits in place by itself: give the suffix as backup, not in options',
      );
    }
    const argv = ['sed', ...words, script, '--', path];
    const ran = await runProcess(argv, { env: context.environment, signal: context.signal });
    const { pid, code: retcode } = ran;
    if (retcode === 0) await saveEdit(path, ran.stdout, backup);
    const stderr = ran.stderr.toString().trimEnd();
    return new Outcome(dict({ pid, retcode, stdout: '', stderr }), retcode);
  },
});

function toggling(summary: string, how: 'comment' | 'uncomment'): FunctionDefinition {
  return defineFunction({
    summary,
    args: { path: fileToEdit, ...commentParameters },
    effect: 'changes-host',
    async run(args, context) {
      const edit: TextEdit = (raw) => new CommentedLines(args.regex, args.char)[how](raw);
      return (await runEdit(args, edit, context)) || false;
    },
  });
}

export const comment: FunctionDefinition = {
  ...toggling(
    'Comment out the lines that start with a match of a regular expression. It returns the diff, or False if nothing changed.',
    'comment',
  ),
  differences: ["The diff has lines of context. Salt's has only the changed lines."],
};
export const uncomment = toggling(
  'Uncomment the lines that match a regular expression. It returns the diff, or False if nothing changed.',
  'uncomment',
);

function writing(
  summary: string,
  verb: string,
  put: (path: string, text: string) => void | Promise<void>,
): FunctionDefinition {
  return defineFunction({
    summary,
    args: {
      path: anyPath.describe('The file to write. It is created if it is missing.'),
      lines: restArguments.describe('The lines to write, one to an argument.'),
      args: takes('text or a list', oneOrMany(anyValue).optional()).describe(
        'The lines as one keyword, in place of `lines`. Use it for a line with `=`, which the command line would read as a keyword.',
      ),
    },
    effect: 'changes-host',
    async run({ path, lines, args = lines }) {
      await put(path, args.map((item) => `${str(item)}\n`).join(''));
      return `${verb} ${args.length} lines to "${path}"`;
    },
  });
}

export const write = writing(
  'Replace the content of a file with the given lines.',
  'Wrote',
  (path, text) => writeAtomic(path, text, { keepLinks: true }),
);

// Appends in place, not by replacing the file: another program may be writing to it.
export const append = writing('Add lines to the end of a file.', 'Wrote', (path, text) =>
  appendFileSync(path, (lastByteOf(path) ?? 10) === 10 ? text : `\n${text}`),
);

export const prepend = writing('Add lines to the start of a file.', 'Prepended', (path, text) =>
  saveEdit(
    path,
    applyEdit(isFile(path) ? readFileSync(path) : Buffer.alloc(0), (raw) => toRaw(text) + raw),
  ),
);
