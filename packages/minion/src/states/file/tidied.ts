import { basename } from 'node:path';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { compilePattern } from '@brine/common/regex/pattern.ts';
import { unsupported, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { flag, numeric, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import { change, defineState, failed, unchanged } from '../../define/define-state.ts';
import { parentsOf, removePath, walk, type Entry } from '../../host/files/folders.ts';
import { anyPath } from '../../host/files/parameters.ts';
import { isFolder } from '../../host/files/status.ts';
import { lowerCase } from '../../host/parameters.ts';
import { requireAbsolute } from './parameters.ts';

const DAY_MS = 86_400_000;
const SIZE = /^(\d+(?:\.\d+)?)\s*([kmgtp]?)(i?b?)$/i;

/** `2K` and `2KiB` count in 1024s, `2KB` in 1000s. */
const byteCount = scalarText
  .pipe(z.string().regex(SIZE, 'expected a size, such as 500 or 2M'))
  .transform((text) => {
    const [, count, unit = '', ending] = SIZE.exec(text.toLowerCase()) ?? [];
    return Number(count) * (ending === 'b' ? 1000 : 1024) ** (unit ? 'kmgtp'.indexOf(unit) + 1 : 0);
  });

const parameters = {
  name: anyPath.describe('The absolute path of the folder. Its subfolders are searched too.'),
  age: numeric
    .default(0)
    .describe(
      'Remove what is at least this many days old, counted by calendar date. 0 sets no limit.',
    ),
  matches: oneOrMany(scalarText)
    .default(['.*'])
    .describe("Regular expressions, one of which must match at the start of a file's name."),
  rmdirs: flag
    .default(false)
    .describe('Also remove folders that meet the conditions, with all that they hold.'),
  size: takes(
    'size',
    byteCount
      .default(0)
      .describe(
        'Remove files of at least this many bytes, such as `500` or `2M`. `K` and `KiB` count in 1024s, and `KB` in 1000s. 0 sets no limit.',
      ),
  ),
  exclude: oneOrMany(scalarText)
    .default([])
    .describe(
      'Regular expressions for the names to keep. The folders above such a file are kept too.',
    ),
  full_path_match: flag
    .default(false)
    .describe('Match `matches` and `exclude` against the whole path, rather than the name.'),
  followlinks: unsupported,
  time_comparison: lowerCase(z.enum(['atime', 'ctime', 'mtime']))
    .default('atime')
    .describe(
      'Which time `age` is counted from: last access, last change of status, or last modification.',
    ),
  age_size_logical_operator: lowerCase(z.enum(['or', 'and']))
    .default('or')
    .describe('If both `age` and `size` are given, whether a file must meet either limit or both.'),
  age_size_only: lowerCase(z.enum(['age', 'size']))
    .optional()
    .describe('Apply only this one of the two limits, which must then be given.'),
  rmlinks: flag.default(true).describe('Also remove symbolic links that meet the conditions.'),
};

type Tidied = Arguments<typeof parameters>;

const midnightBefore = (time: number): number => new Date(time).setHours(0, 0, 0, 0);

function isDue({ stats }: Entry, args: Tidied): boolean {
  const time = stats[`${args.time_comparison}Ms`];
  const old =
    Math.max(0, Math.round((midnightBefore(Date.now()) - midnightBefore(time)) / DAY_MS)) >=
    args.age;
  const big = (stats.isFile() ? stats.size : 0) >= args.size;
  if (args.age_size_only) return args.age_size_only === 'age' ? old : big;
  // A limit of 0 matches everything, so "or" applies only when both limits are set.
  const either = args.age_size_logical_operator === 'or' && args.age > 0 && args.size > 0;
  return either ? old || big : old && big;
}

function findDue(args: Tidied): string[] {
  const only = args.age_size_only;
  if (only && args[only] === 0 && args.age + args.size > 0)
    throw new BrineError(
      `age_size_only is ${only}, but there is no ${only}, so every file would be removed`,
    );
  const named = (patterns: string[], path: string): boolean =>
    patterns.some((pattern) =>
      compilePattern(pattern).match(args.full_path_match ? path : basename(path)),
    );
  const entries = [...walk(args.name)].sort((a, b) => b.depth - a.depth);
  const excluded = entries.map(({ path }) => path).filter((path) => named(args.exclude, path));
  const spared = new Set(excluded.flatMap((path) => [path, ...parentsOf(path)]));
  return entries
    .filter(({ stats }) =>
      stats.isDirectory() ? args.rmdirs : args.rmlinks || !stats.isSymbolicLink(),
    )
    .filter(
      (entry) => !spared.has(entry.path) && named(args.matches, entry.path) && isDue(entry, args),
    )
    .map(({ path }) => path);
}

export const tidied = defineState({
  summary:
    'Remove the files under a folder that are old enough or big enough. With neither `age` nor `size`, every file that matches is removed.',
  args: parameters,
  differences: [
    'With only `age` or only `size`, that limit applies. Salt removes every matching file.',
    "`removed` lists the deepest paths first, and then by name. In Salt it has the file system's order.",
  ],
  plan(args) {
    const { name } = args;
    requireAbsolute(name);
    if (!isFolder(name)) return failed(`${name} does not exist or is not a directory.`);
    const removed = findDue(args);
    if (removed.length === 0) return unchanged(`Nothing to remove from directory ${name}`);
    const did = `Removed ${removed.length} files or directories from directory ${name}`;
    return change(dict({ removed }), { would: `${name} is set for tidy`, did }, () =>
      removed.forEach(removePath),
    );
  },
});
