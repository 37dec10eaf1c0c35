import * as z from 'zod';
import type { PatternFlags } from '@brine/common/regex/syntax.ts';
import { noEffect } from '@brine/common/registry/bind-arguments.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, flag, oneOrMany, scalarText, whole } from '@brine/common/values/schemas.ts';
import { lowerCase, optionalName, unlessBlank } from '../parameters.ts';
import { expandHome } from './status.ts';

export const anyPath = takes('path', scalarText.transform(expandHome));

export const account = unlessBlank(
  takes('name or id', z.union([z.int().min(0), z.string()], 'expected a name or an id')),
);

/** Octal digits, whether YAML read them as text or as a number. */
export const octalMode = takes(
  'octal mode',
  scalarText
    .transform((text) => text.replace(/^["']|["']$/g, '').replace(/^0o/, '0'))
    .pipe(z.string().regex(/^0*[0-7]{1,4}$/, 'expected an octal mode, such as 0644'))
    .transform((digits) => parseInt(digits, 8)),
);

export const optionalMode = unlessBlank(octalMode);

export const modeOrKeep = unlessBlank(
  takes(
    'octal mode or `keep`',
    z.union(
      [
        z
          .string()
          .regex(/^keep$/i)
          .transform(() => 'keep' as const),
        octalMode,
      ],
      'expected an octal mode, such as 0644, or keep',
    ),
  ),
);

/** What to add to a file's name for its backup. Empty for none. */
export const backupSuffix = z
  .preprocess(
    (value) => (value === true ? '.bak' : value === false || value === null ? '' : value),
    scalarText,
  )
  .default('.bak')
  .describe(
    'The ending of the name under which the old content is saved beside the file. False keeps no backup.',
  );

export const showChanges = flag
  .optional()
  .describe(
    'True shows the diff in the result, and False hides it. Otherwise it is shown, unless the result goes to a master and not every user can read the file.',
  );

const FLAG_BITS = new Map(
  Object.entries({
    IGNORECASE: 2,
    MULTILINE: 8,
    DOTALL: 16,
    UNICODE: 32,
    VERBOSE: 64,
    ASCII: 256,
  }).concat(Object.entries({ I: 2, M: 8, S: 16, U: 32, X: 64, A: 256 })),
);

const flagBits = z.preprocess(
  (value) => (typeof value === 'string' ? FLAG_BITS.get(value.toUpperCase()) : value),
  z.int('expected a flag such as IGNORECASE, MULTILINE or DOTALL'),
);

export const patternFlags = takes(
  'name, number or a list of them',
  oneOrMany(flagBits)
    .default([8])
    .transform((all): PatternFlags => {
      const has = (bit: number): boolean => all.some((bits) => bits & bit);
      return { ignoreCase: has(2), multiline: has(8), dotAll: has(16), verbose: has(64) };
    }),
).describe(
  "Flags for the pattern: `IGNORECASE`, `MULTILINE`, `DOTALL` or `VERBOSE`, or Python's numbers for them. Without it, `MULTILINE` is on, so `^` and `$` match at every line.",
);

export const encodingParameters = {
  encoding: optionalName.describe(
    'The encoding of the file, if it is not UTF-8: `utf-8-sig`, `ascii`, `latin-1`, `utf-16` or `utf-32`. The last two may end in `-le` or `-be`.',
  ),
  encoding_errors: z
    .string()
    .default('strict')
    .describe(
      'What to do with a character of the new text that `encoding` lacks: `strict` fails, `ignore` drops it, and `replace` writes `?`.',
    ),
};

/** What the `replace` state and function share, in the function's order. */
export const replaceParameters = {
  pattern: scalarText.describe('The Python regular expression to look for, such as `^#?Port .*`.'),
  repl: scalarText.describe(
    'The text that replaces each match. `\\1` or `\\g<name>` in it stands for a group of the pattern.',
  ),
  count: whole
    .default(0)
    .describe('The most matches to replace, counted from the top of the file. 0 replaces all.'),
  flags: patternFlags,
  bufsize: anyValue.optional().describe('Ignored. Brine always reads the whole file.'),
  append_if_not_found: flag
    .default(false)
    .describe(
      'If nothing matches, add `repl` or `not_found_content` as the last line, unless the file already has that line.',
    ),
  prepend_if_not_found: flag
    .default(false)
    .describe(
      'If nothing matches, add `repl` or `not_found_content` as the first line, unless the file already has that line.',
    ),
  not_found_content: scalarText
    .optional()
    .describe(
      'The line that `append_if_not_found` or `prepend_if_not_found` adds in place of `repl`.',
    ),
  backup: backupSuffix,
  show_changes: showChanges,
  ignore_if_missing: flag
    .default(false)
    .describe('Do nothing if the file does not exist, rather than fail.'),
  backslash_literal: flag
    .default(false)
    .describe('Write `repl` exactly as it is, so that a backslash in it has no special meaning.'),
};

export const lineParameters = {
  content: scalarText
    .optional()
    .describe('The text of the line. It is required unless `mode` is `delete`.'),
  match: scalarText
    .optional()
    .describe(
      'Text or a regular expression that picks the line to replace or delete. Without it, `content` picks the line, unless `before` or `after` is given.',
    ),
  mode: lowerCase(z.enum(['ensure', 'replace', 'delete', 'insert'])).describe(
    '`replace` rewrites the first line that matches, and `delete` removes it and its exact copies. `insert` adds `content` at `location`, `before` or `after`, unless it is already there. `ensure` does so at `before` or `after`; given both, it replaces a single line between them.',
  ),
  location: z
    .enum(['start', 'end'])
    .optional()
    .describe('Where in the file `insert` puts the line. It overrides `before` and `after`.'),
  before: scalarText
    .optional()
    .describe(
      'Text or a regular expression for the line above which `content` goes. Only one line may match.',
    ),
  after: scalarText
    .optional()
    .describe(
      'Text or a regular expression for the line below which `content` goes. Only one line may match.',
    ),
  show_changes: showChanges,
  backup: flag
    .default(false)
    .transform((on) => (on ? `.${localTimestamp()}` : ''))
    .describe(
      'If True, save the old content beside the file, with the date and time added to its name.',
    ),
  quiet: flag.default(false).describe('Return False if the file does not exist, rather than fail.'),
  indent: flag
    .default(true)
    .describe(
      'Indent `content` like the line that it replaces or is put beside. False writes it as given.',
    ),
};

export const blockParameters = {
  marker_start: scalarText
    .default('#-- start managed zone --')
    .describe('Text that marks the line above the block. Any line that contains it counts.'),
  marker_end: scalarText
    .default('#-- end managed zone --')
    .describe('Text that marks the line below the block. Any later line that contains it counts.'),
  content: scalarText.default('').describe('The text to put between the markers.'),
  append_if_not_found: flag
    .default(false)
    .describe(
      'If the file has no markers, add them and the block at its end. A file with no markers is an error unless this or one of the other three places is given.',
    ),
  prepend_if_not_found: flag
    .default(false)
    .describe('If the file has no markers, add them and the block at its start.'),
  backup: backupSuffix,
  show_changes: showChanges,
  append_newline: flag
    .nullish()
    .transform((on) => on ?? undefined)
    .describe(
      'True always adds a line break after the content, and False never does. Otherwise one is added if the content lacks it.',
    ),
  insert_before_match: scalarText
    .optional()
    .describe(
      'If the file has no markers, add them and the block above the first line that this regular expression matches.',
    ),
  insert_after_match: scalarText
    .optional()
    .describe(
      'If the file has no markers, add them and the block below the first line that this regular expression matches.',
    ),
};

export const commentParameters = {
  regex: scalarText.describe(
    'A regular expression for the start of the line without its comment character, such as `^PermitRootLogin`.',
  ),
  char: scalarText.default('#').describe('The character that starts a comment in this file.'),
  backup: backupSuffix,
  show_changes: showChanges,
};

export const windowsParameters = {
  win_owner: noEffect,
  win_perms: noEffect,
  win_deny_perms: noEffect,
  win_inheritance: noEffect,
  win_perms_reset: noEffect,
};

export const hashType = z.enum(['md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512']);

function localTimestamp(): string {
  const now = new Date();
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 19).replace(/[T:]/g, '-');
}
