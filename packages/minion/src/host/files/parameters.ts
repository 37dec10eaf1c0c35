import * as z from 'zod';
import type { PatternFlags } from '@brine/common/regex/syntax.ts';
import { noEffect } from '@brine/common/registry/bind-arguments.ts';
import { anyValue, flag, oneOrMany, scalarText, whole } from '@brine/common/values/schemas.ts';
import { lowerCase, optionalName, unlessBlank } from '../parameters.ts';
import { expandHome } from './status.ts';

export const anyPath = scalarText.transform(expandHome);

export const account = unlessBlank(
  z.union([z.int().min(0), z.string()], 'expected a name or an id'),
);

/** Octal digits, whether YAML read them as text or as a number. */
export const octalMode = scalarText
  .transform((text) => text.replace(/^["']|["']$/g, '').replace(/^0o/, '0'))
  .pipe(z.string().regex(/^0*[0-7]{1,4}$/, 'expected an octal mode, such as 0644'))
  .transform((digits) => parseInt(digits, 8));

export const optionalMode = unlessBlank(octalMode);

export const modeOrKeep = unlessBlank(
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
);

/** What to add to a file's name for its backup. Empty for none. */
export const backupSuffix = z
  .preprocess(
    (value) => (value === true ? '.bak' : value === false || value === null ? '' : value),
    scalarText,
  )
  .default('.bak');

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

export const patternFlags = oneOrMany(flagBits)
  .default([8])
  .transform((all): PatternFlags => {
    const has = (bit: number): boolean => all.some((bits) => bits & bit);
    return { ignoreCase: has(2), multiline: has(8), dotAll: has(16), verbose: has(64) };
  });

export const encodingParameters = {
  encoding: optionalName,
  encoding_errors: z.string().default('strict'),
};

/** What the `replace` state and function share, in the function's order. */
export const replaceParameters = {
  pattern: scalarText,
  repl: scalarText,
  count: whole.default(0),
  flags: patternFlags,
  /** Ignored: it only tunes Salt's use of memory. */
  bufsize: anyValue.optional(),
  append_if_not_found: flag.default(false),
  prepend_if_not_found: flag.default(false),
  not_found_content: scalarText.optional(),
  backup: backupSuffix,
  show_changes: flag.optional(),
  ignore_if_missing: flag.default(false),
  backslash_literal: flag.default(false),
};

export const lineParameters = {
  content: scalarText.optional(),
  match: scalarText.optional(),
  mode: lowerCase(z.enum(['ensure', 'replace', 'delete', 'insert'])),
  location: z.enum(['start', 'end']).optional(),
  before: scalarText.optional(),
  after: scalarText.optional(),
  show_changes: flag.optional(),
  backup: flag.default(false).transform((on) => (on ? `.${localTimestamp()}` : '')),
  quiet: flag.default(false),
  indent: flag.default(true),
};

export const blockParameters = {
  marker_start: scalarText.default('#-- start managed zone --'),
  marker_end: scalarText.default('#-- end managed zone --'),
  content: scalarText.default(''),
  append_if_not_found: flag.default(false),
  prepend_if_not_found: flag.default(false),
  backup: backupSuffix,
  show_changes: flag.optional(),
  /** When absent, a newline is added if the content lacks one. */
  append_newline: flag.nullish().transform((on) => on ?? undefined),
  insert_before_match: scalarText.optional(),
  insert_after_match: scalarText.optional(),
};

export const commentParameters = {
  regex: scalarText,
  char: scalarText.default('#'),
  backup: backupSuffix,
  show_changes: flag.optional(),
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
