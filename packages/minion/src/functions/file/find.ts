import { readFileSync, type Stats } from 'node:fs';
import { basename } from 'node:path';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { expandPath } from '@brine/common/files/expand-path.ts';
import { compilePattern } from '@brine/common/regex/pattern.ts';
import {
  restArguments,
  unsupported,
  type Arguments,
} from '@brine/common/registry/bind-arguments.ts';
import { globMatcher } from '@brine/common/text/glob.ts';
import { compare } from '@brine/common/values/compare.ts';
import { flag, scalarText, whole } from '@brine/common/values/schemas.ts';
import type { Value } from '@brine/common/values/value.ts';
import { defineFunction } from '../../define/define-function.ts';
import { hashFile } from '../../host/files/digest.ts';
import { removePath, walk, type Entry } from '../../host/files/folders.ts';
import { groupId, groupName, userId, userName } from '../../host/files/owner.ts';
import { anyPath } from '../../host/files/parameters.ts';
import { entryAt, statusOf, typeOf } from '../../host/files/status.ts';

type Test = (path: string, stats: Stats) => boolean;

const words = scalarText.transform((text) => text.split(/[\s,]+/).filter(Boolean));
const typeLetters = scalarText.pipe(
  z.string().regex(/^[abcdflps, ]+$/, 'expected letters from bcdflps'),
);
const SECONDS: Readonly<Record<string, number>> = { w: 604_800, d: 86_400, h: 3600, m: 60, s: 1 };

const FIELDS = {
  path: (path: string) => path,
  name: (path: string) => basename(path),
  size: (_: string, stats: Stats) => stats.size,
  type: (_: string, stats: Stats) => typeOf(stats).letter,
  mode: (_: string, stats: Stats) => stats.mode & 0o777,
  mtime: (_: string, stats: Stats) => Math.floor(stats.mtimeMs / 1000),
  user: (_: string, stats: Stats) => userName(stats.uid),
  group: (_: string, stats: Stats) => groupName(stats.gid),
  md5: (path: string, stats: Stats) => (stats.isFile() ? hashFile(path, 'md5') : ''),
};

const parameters = {
  path: anyPath.describe('The folder to search, or a glob of several.'),
  actions: restArguments.describe(
    'The word `delete` removes the regular files that are found. The word `print` is accepted and changes nothing.',
  ),
  name: scalarText.optional().describe("A glob that the file's name must match, such as `*.log`."),
  iname: scalarText.optional().describe('Like `name`, but ignoring case.'),
  regex: scalarText
    .optional()
    .describe("A regular expression that must match at the start of the file's name."),
  iregex: scalarText.optional().describe('Like `regex`, but ignoring case.'),
  type: typeLetters
    .optional()
    .describe(
      'Letters for the kinds to find: `f` file, `d` folder, `l` link, `p` pipe, `s` socket, `b` or `c` device, `a` any. Without `l`, a link is judged by what it leads to.',
    ),
  owner: words
    .optional()
    .describe(
      'The names or ids of users, with commas between them. One of them must own the file.',
    ),
  group: words
    .optional()
    .describe(
      'The names or ids of groups, with commas between them. The file must have one of them.',
    ),
  size: scalarText
    .optional()
    .describe(
      '`+2m` finds files of at least 2 MiB, `-2m` those of at most that, and `2m` those from 2 up to 3 MiB. The units are `b`, `k`, `m`, `g` and `t`.',
    ),
  mtime: scalarText
    .optional()
    .describe(
      '`1w2d` finds files modified at least that long ago, and `-3h` at most that long ago. The units are `w`, `d`, `h`, `m` and `s`; a bare number counts days.',
    ),
  grep: scalarText
    .optional()
    .describe("A regular expression that must match in the file's content."),
  mindepth: whole
    .default(0)
    .describe('Skip what lies fewer levels down than this. `path` itself is at level 0.'),
  maxdepth: whole.optional().describe('Search no more levels down than this.'),
  print: words
    .pipe(
      z.array(z.enum(['path', 'name', 'size', 'type', 'mode', 'mtime', 'user', 'group', 'md5'])),
    )
    .default(['path'])
    .describe(
      'What to return for each file, with commas between: `path`, `name`, `size`, `type`, `mode`, `mtime`, `user`, `group` or `md5`.',
    ),
  delete: typeLetters
    .optional()
    .describe(
      'Remove what is found if it is of these kinds, given as for `type`. A folder goes with all that it holds.',
    ),
  test: flag.default(false).describe('With `delete`, only list what would be removed.'),
  exec: unsupported,
};

/** `+2k` is at least, `-2k` at most, and `2k` from 2048 up to the next kilobyte. */
function sizeTest(text: string): Test {
  const [, sign, count, unit = ''] =
    /^([-+]?)(\d+(?:\.\d+)?)\s*([bkmgt]?)$/.exec(text.toLowerCase()) ?? [];
  if (count === undefined) throw new BrineError(`invalid size: "${text}"`);
  const step = 1024 ** 'bkmgt'.indexOf(unit);
  const bytes = Number(count) * step;
  return (_, { size }) =>
    sign === '-' ? size <= bytes : size >= bytes && (sign === '+' || size < bytes + step);
}

/** `1w2d` is at least that old, and `-3h` at most. A bare number counts days. */
function ageTest(text: string): Test {
  if (!/^[-+]?([\d.]+(?:[wdhms]\s*|$))+$/i.test(text))
    throw new BrineError(`invalid time interval: '${text}'`);
  const parts = Array.from(text.toLowerCase().matchAll(/([\d.]+)([wdhms]?)/g));
  const age = parts.reduce(
    (sum, [, count, unit]) => sum + Number(count) * (SECONDS[unit || 'd'] ?? 0),
    0,
  );
  const moment = Date.now() - age * 1000;
  return (_, { mtimeMs }) => (text.startsWith('-') ? mtimeMs >= moment : mtimeMs <= moment);
}

const typeTest =
  (letters: string): Test =>
  (_, stats) =>
    letters.includes('a') || letters.includes(typeOf(stats).letter);

async function testsOf(args: Arguments<typeof parameters>): Promise<Test[]> {
  const tests: Test[] = [];
  const add = <T>(given: T | undefined, make: (given: T) => Test): void => {
    if (given !== undefined) tests.push(make(given));
  };
  const byName =
    (matches: (name: string) => unknown): Test =>
    (path) =>
      Boolean(matches(basename(path)));
  add(args.name, (glob) => byName(globMatcher(glob)));
  add(args.iname, (glob) => byName((name) => globMatcher(glob.toLowerCase())(name.toLowerCase())));
  add(args.regex, (regex) => byName((name) => compilePattern(regex).match(name)));
  add(args.iregex, (regex) =>
    byName((name) => compilePattern(regex, { ignoreCase: true }).match(name)),
  );
  add(args.type, typeTest);
  const uids = args.owner && (await Promise.all(args.owner.map(userId)));
  const gids = args.group && (await Promise.all(args.group.map(groupId)));
  if (uids) tests.push((_, { uid }) => uids.includes(uid));
  if (gids) tests.push((_, { gid }) => gids.includes(gid));
  add(args.size, sizeTest);
  add(args.mtime, ageTest);
  add(
    args.grep,
    (regex) => (path, stats) =>
      stats.isFile() && Boolean(compilePattern(regex).search(readFileSync(path, 'utf8'))),
  );
  return tests;
}

function* entriesOf(pattern: string, maxdepth: number | undefined): Generator<Entry, void> {
  for (const path of expandPath(pattern)) {
    const stats = entryAt(path);
    if (stats) yield { path, stats, depth: 0 };
    yield* walk(path, maxdepth);
  }
}

export const find = defineFunction({
  summary:
    'List or delete the files under a folder that pass all the given tests of name, type, owner, size, age and content.',
  args: parameters,
  differences: [
    '`type=l` finds every link. Salt misses links to files that exist.',
    '`mtime=30` means 30 days. In Salt it is an error.',
  ],
  effect: 'changes-host',
  heavy: true,
  async run(args) {
    const stray = args.actions.find((action) => action !== 'delete' && action !== 'print');
    if (stray !== undefined)
      throw new BrineError('the only bare words after the path are print and delete');
    const deleted = args.delete ?? (args.actions.includes('delete') ? 'f' : undefined);
    const tests = await testsOf(args);
    const rows: Value[] = [];
    for (const { path, stats: own, depth } of entriesOf(args.path, args.maxdepth)) {
      // A link is judged by what it leads to, unless links are asked for.
      const stats =
        own.isSymbolicLink() && !args.type?.includes('l') ? (statusOf(path) ?? own) : own;
      if (depth < args.mindepth || !tests.every((test) => test(path, stats))) continue;
      if (deleted !== undefined && !typeTest(deleted)(path, own)) continue;
      const row = await Promise.all(args.print.map(async (field) => FIELDS[field](path, stats)));
      rows.push(row.length === 1 ? (row[0] ?? null) : row);
      if (deleted !== undefined && !args.test) removePath(path);
    }
    return rows.sort((one, other) => compare(one, other));
  },
});
