import { readFileSync } from 'node:fs';
import { BrineError } from '@brine/common/errors/error.ts';
import { expandPath } from '@brine/common/files/expand-path.ts';
import { compilePattern } from '@brine/common/regex/pattern.ts';
import { restArguments } from '@brine/common/registry/bind-arguments.ts';
import { textOrBytes } from '@brine/common/text/bytes.ts';
import { parseSaltUrl } from '@brine/common/trees/salt-url.ts';
import { str } from '@brine/common/values/repr.ts';
import { anyValue, flag, scalarText } from '@brine/common/values/schemas.ts';
import { defineFunction } from '../../define/define-function.ts';
import { describeResult, runCommand } from '../../host/command.ts';
import { holds } from '../../host/files/content.ts';
import { diffStandIn, othersCanRead } from '../../host/files/diff-privacy.ts';
import { describeChange, linesOf } from '../../host/files/diff.ts';
import { hasDigest, hashFile } from '../../host/files/digest.ts';
import { stripLeading } from '../../host/files/edit/comment.ts';
import { findsPattern } from '../../host/files/edit/replace.ts';
import { readForEdit } from '../../host/files/edit/text-file.ts';
import { anyPath, hashType, patternFlags } from '../../host/files/parameters.ts';
import { isFile, statusOf } from '../../host/files/status.ts';
import { isRemote } from '../../host/network/web-address.ts';
import { notFound } from '../../sources/choose.ts';
import { fetchSource, localPath } from '../../sources/fetch.ts';
import { parseDigest } from '../../sources/source-hash.ts';

export const read = defineFunction({
  summary: "A file's text, or with binary its bytes.",
  args: { path: anyPath, binary: flag.default(false) },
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
  summary: 'Whether a file holds some text.',
  args: { path: anyPath, text: scalarText },
  effect: 'reads-host',
  run: ({ path, text }) => isFile(path) && readFileSync(path).includes(text.trim()),
});

export const contains_regex = defineFunction({
  summary: 'Whether a regular expression matches within a line of a file.',
  args: { path: anyPath, regex: scalarText, lchar: scalarText.default('') },
  effect: 'reads-host',
  run({ path, regex, lchar }) {
    const lines = isFile(path) ? linesOf(readFileSync(path, 'utf8').replaceAll('\r\n', '\n')) : [];
    const pattern = compilePattern(regex);
    return lines.some((line) => pattern.search(stripLeading(line, lchar)));
  },
});

export const search = defineFunction({
  summary: 'Whether a regular expression matches in a file.',
  args: {
    path: anyPath,
    pattern: scalarText,
    flags: patternFlags,
    bufsize: anyValue.optional(),
    ignore_if_missing: flag.default(false),
    multiline: flag.default(false),
  },
  effect: 'reads-host',
  run({ path, pattern, flags, ignore_if_missing, multiline }) {
    if (ignore_if_missing && !statusOf(path)) return false;
    return findsPattern(readForEdit(path), pattern, multiline ? { ...flags, multiline } : flags);
  },
});

export const grep = defineFunction({
  summary: 'Run grep on a file or a glob. Options follow the pattern, each as its own argument.',
  args: { path: anyPath, pattern: scalarText, opts: restArguments },
  effect: 'reads-host',
  async run({ path, pattern, opts }, context) {
    const found = expandPath(path);
    const files = found.length > 0 ? found : [path];
    const argv = ['grep', ...opts.map(str), '-e', pattern, '--', ...files];
    return describeResult(await runCommand(context, argv));
  },
});

export const get_hash = defineFunction({
  summary: "The sum of a file's content.",
  args: { path: anyPath, form: hashType.default('sha256'), chunk_size: anyValue.optional() },
  effect: 'reads-host',
  run: ({ path, form }) => hashFile(path, form),
});

export const get_sum = defineFunction({
  summary: "The sum of a file's content, or `File not found`.",
  args: { path: anyPath, form: hashType.default('sha256') },
  effect: 'reads-host',
  run: ({ path, form }) => (isFile(path) ? hashFile(path, form) : 'File not found'),
});

export const check_hash = defineFunction({
  summary: 'Whether a file has a sum, given bare or as `sha256=SUM`.',
  args: { path: anyPath, file_hash: scalarText },
  effect: 'reads-host',
  run: ({ path, file_hash }) => hasDigest(path, parseDigest(file_hash)),
});

export const get_diff = defineFunction({
  summary: 'A unified diff of two files, each a path or an address.',
  args: {
    file1: scalarText,
    file2: scalarText,
    saltenv: scalarText.optional(),
    show_filenames: flag.default(true),
    show_changes: flag.optional(),
  },
  effect: 'reads-host',
  async run({ file1, file2, saltenv, show_filenames, show_changes }, outer) {
    const context = { ...outer, saltenv: saltenv ?? outer.saltenv };
    const [one, other] = [await fetchSource(context, file1), await fetchSource(context, file2)];
    if (!one || !other) throw notFound(context, one ? file2 : file1);
    if (holds(one.path, other)) return '';
    const isPublic = (address: string): boolean =>
      isRemote(address) || !!parseSaltUrl(address) || othersCanRead(context, localPath(address));
    const standIn = diffStandIn(context, { show_changes }, () => [file1, file2].every(isPublic));
    if (standIn) return standIn;
    return describeChange(one, other, show_filenames ? [one.label, other.label] : undefined);
  },
});
