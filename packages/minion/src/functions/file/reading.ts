import { readFileSync } from 'node:fs';
import { BrineError } from '@brine/common/errors/error.ts';
import { expandPath } from '@brine/common/files/expand-path.ts';
import { compilePattern } from '@brine/common/regex/pattern.ts';
import { restArguments, unsupported } from '@brine/common/registry/bind-arguments.ts';
import { textOrBytes } from '@brine/common/text/bytes.ts';
import { parseSaltUrl } from '@brine/common/trees/salt-url.ts';
import { str } from '@brine/common/values/repr.ts';
import { anyValue, flag, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { tuple, type Value } from '@brine/common/values/value.ts';
import { defineFunction } from '../../define/define-function.ts';
import { describeResult, runCommand } from '../../host/command.ts';
import { holds } from '../../host/files/content.ts';
import { ignoresAny, isCosmetic } from '../../host/files/cosmetic.ts';
import { diffStandIn, othersCanRead } from '../../host/files/diff-privacy.ts';
import { describeChange, linesOf } from '../../host/files/diff.ts';
import { hasDigest, hashFile } from '../../host/files/digest.ts';
import { stripLeading } from '../../host/files/edit/comment.ts';
import { findsPattern } from '../../host/files/edit/replace.ts';
import { readForEdit } from '../../host/files/edit/text-file.ts';
import { anyPath, hashType, patternFlags } from '../../host/files/parameters.ts';
import { isFile, statusOf } from '../../host/files/status.ts';
import { isRemote } from '../../host/network/web-address.ts';
import { unlessBlank } from '../../host/parameters.ts';
import { notFound } from '../../sources/choose.ts';
import { fetchSource, localPath } from '../../sources/fetch.ts';
import { parseDigest } from '../../sources/source-hash.ts';

export const read = defineFunction({
  summary: "Return a file's content.",
  args: {
    path: anyPath.describe('The file to read.'),
    binary: flag
      .default(false)
      .describe('Return bytes. Otherwise a file that is not UTF-8 is an error.'),
  },
  effect: 'reads-host',
  run({ path, binary }) {
    const bytes = readFileSync(path);
    if (binary) return bytes;
    const text = textOrBytes(bytes);
    if (typeof text !== 'string')
      throw new BrineError(`${path} is not UTF-8 text; read it with binary=True`);
    return text;
  },
});

export const contains = defineFunction({
  summary: 'Return whether a file holds some text.',
  args: {
    path: anyPath.describe('The file to search. A missing file gives False.'),
    text: scalarText.describe('The exact text to look for. White space at its ends is ignored.'),
  },
  effect: 'reads-host',
  run: ({ path, text }) => isFile(path) && readFileSync(path).includes(text.trim()),
});

export const contains_regex = defineFunction({
  summary: 'Return whether a regular expression matches within any one line of a file.',
  args: {
    path: anyPath.describe('The file to search. A missing file gives False.'),
    regex: scalarText.describe('The Python regular expression to look for.'),
    lchar: scalarText
      .default('')
      .describe('Characters to strip from the start of each line first, such as `#`.'),
  },
  effect: 'reads-host',
  run({ path, regex, lchar }) {
    const lines = isFile(path) ? linesOf(readFileSync(path, 'utf8').replaceAll('\r\n', '\n')) : [];
    const pattern = compilePattern(regex);
    return lines.some((line) => pattern.search(stripLeading(line, lchar)));
  },
});

export const search = defineFunction({
  summary: 'Return whether a regular expression matches anywhere in a file, also across lines.',
  args: {
    path: anyPath.describe('The file to search.'),
    pattern: scalarText.describe('The Python regular expression to look for.'),
    flags: patternFlags,
    bufsize: anyValue.optional().describe('Ignored. Brine always reads the whole file.'),
    ignore_if_missing: flag
      .default(false)
      .describe('Return False if the file does not exist, rather than fail.'),
    multiline: flag.default(false).describe('Add `MULTILINE` to `flags`.'),
  },
  effect: 'reads-host',
  run({ path, pattern, flags, ignore_if_missing, multiline }) {
    if (ignore_if_missing && !statusOf(path)) return false;
    return findsPattern(readForEdit(path), pattern, multiline ? { ...flags, multiline } : flags);
  },
});

export const grep = defineFunction({
  summary: 'Run `grep`, and return its `pid`, `retcode`, `stdout` and `stderr`.',
  args: {
    path: anyPath.describe('The file to search, or a glob of several.'),
    pattern: scalarText.describe('The regular expression to look for, in the syntax of `grep`.'),
    opts: restArguments.describe(
      'Options for `grep`, one to an argument, such as `-i`. On the command line, put `--` before them.',
    ),
  },
  effect: 'reads-host',
  async run({ path, pattern, opts }, context) {
    const found = expandPath(path);
    const files = found.length > 0 ? found : [path];
    const argv = ['grep', ...opts.map(str), '-e', pattern, '--', ...files];
    return describeResult(await runCommand(context, argv));
  },
});

export const get_hash = defineFunction({
  summary: "Return the sum of a file's content. A missing file is an error.",
  args: {
    path: anyPath.describe('The file to read.'),
    form: hashType.default('sha256').describe('The hash function to use.'),
    chunk_size: anyValue.optional().describe('Ignored. It could not change the sum.'),
  },
  effect: 'reads-host',
  run: ({ path, form }) => hashFile(path, form),
});

export const get_sum = defineFunction({
  summary: "Return the sum of a file's content, or the text `File not found`.",
  args: {
    path: anyPath.describe('The file to read.'),
    form: hashType.default('sha256').describe('The hash function to use.'),
  },
  effect: 'reads-host',
  run: ({ path, form }) => (isFile(path) ? hashFile(path, form) : 'File not found'),
});

export const check_hash = defineFunction({
  summary: "Return whether a file's content has a given sum.",
  args: {
    path: anyPath.describe('The file to read.'),
    file_hash: scalarText.describe(
      'The expected sum, as `sha256=SUM` or bare. The length of a bare sum tells its type.',
    ),
  },
  effect: 'reads-host',
  run: ({ path, file_hash }) => hasDigest(path, parseDigest(file_hash)),
});

export const get_diff = defineFunction({
  summary: 'Return a unified diff of two files, or empty text if they are the same.',
  args: {
    file1: scalarText.describe(
      'The old file: a path on the minion, or a `salt://` or web address.',
    ),
    file2: scalarText.describe('The new file, in any of the same forms.'),
    saltenv: scalarText
      .optional()
      .describe(
        "The environment of the state tree in which a `salt://` address is looked up. Without it, the job's own.",
      ),
    show_filenames: flag.default(true).describe("Name the two files in the diff's header."),
    show_changes: flag
      .optional()
      .describe(
        'True returns the diff, and False a placeholder. Otherwise the diff is returned, unless the result goes to a master and not every user can read both files.',
      ),
    template: unsupported,
    source_hash_file1: unsupported,
    source_hash_file2: unsupported,
    ignore_ordering: flag
      .default(false)
      .describe(
        'Return a pair: whether the files differ in more than the order of their lines, and the diff.',
      ),
    ignore_whitespace: flag
      .default(false)
      .describe(
        'Like `ignore_ordering`, but also overlook white space at the start and end of lines.',
      ),
    ignore_comment_characters: unlessBlank(oneOrMany(scalarText)).describe(
      'Like `ignore_ordering`, but also overlook comments that start with one of these marks, such as `#`.',
    ),
  },
  effect: 'reads-host',
  async run({ file1, file2, saltenv, show_filenames, show_changes, ...ignored }, outer) {
    const context = { ...outer, saltenv: saltenv ?? outer.saltenv };
    const [one, other] = [await fetchSource(context, file1), await fetchSource(context, file2)];
    if (!one || !other) throw notFound(context, one ? file2 : file1);
    const same = holds(one.path, other);
    const answer = (diff: string): Value =>
      ignoresAny(ignored) ? tuple([!same && !isCosmetic(one, other, ignored), diff]) : diff;
    if (same) return answer('');
    const isPublic = (address: string): boolean =>
      isRemote(address) || !!parseSaltUrl(address) || othersCanRead(context, localPath(address));
    const standIn = diffStandIn(context, { show_changes }, () => [file1, file2].every(isPublic));
    return answer(
      standIn || describeChange(one, other, show_filenames ? [one.label, other.label] : undefined),
    );
  },
});
