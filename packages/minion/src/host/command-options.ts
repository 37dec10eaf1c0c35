import * as z from 'zod';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { str } from '@brine/common/values/repr.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, flag, numeric, scalarText, whole } from '@brine/common/values/schemas.ts';
import { Dict, truthy, type Value } from '@brine/common/values/value.ts';
import { commaList, optionalName } from './parameters.ts';

function variablesOf(given: Value): (readonly [string, string])[] {
  if (Array.isArray(given)) return given.flatMap(variablesOf);
  if (!(given instanceof Dict)) return [[str(given), '']];
  return Array.from(given, ([name, value]) => [str(name), value === null ? '' : str(value)]);
}

export const isVariableName = (name: string): boolean => /^[^=\0]+$/.test(name);

const ENV_FORMS = 'expected a mapping, or a list of `NAME: value`';

const variables = anyValue
  .refine((given) => given instanceof Dict || Array.isArray(given) || !truthy(given), ENV_FORMS)
  .transform((given) => Object.fromEntries(truthy(given) ? variablesOf(given) : []))
  .refine((env) => Object.keys(env).every(isVariableName), ENV_FORMS);

/** YAML has dropped the leading zeros, so the digits are read as octal whatever their type. */
const umask = scalarText
  .pipe(z.string().regex(/^(0o)?0*[0-7]{1,3}$/, 'expected an octal mask, such as 022'))
  .transform((digits) => digits.replace('0o', ''));

/** How a command is run, under Salt's names. Spread it into a function's or state's arguments. */
export const commandOptions = {
  cwd: scalarText
    .optional()
    .describe(
      'The absolute path of the folder in which the command starts. Without it, the home of the user who runs it.',
    ),
  stdin: takes(
    'text',
    anyValue
      .transform((value) => (value === null ? undefined : str(value)))
      .optional()
      .describe(
        "Text for the command's standard input. A literal `\\n` in it becomes a line break, unless `stdin_raw_newlines` is True.",
      ),
  ),
  runas: optionalName.describe(
    "The user who runs the command, with that user's groups and login environment. Without it, the user that Brine runs as.",
  ),
  group: optionalName.describe('The primary group with which the command runs.'),
  shell: scalarText
    .optional()
    .describe(
      "The shell that runs the command line, such as `/bin/bash`. Without it, the minion's `$SHELL`, or else `/bin/sh`.",
    ),
  env: takes(
    'mapping or a list of them',
    variables
      .optional()
      .describe(
        'Environment variables to add, such as `{LANG: C.UTF-8}`. A `$NAME` in a value is not expanded.',
      ),
  ),
  clean_env: flag
    .optional()
    .describe("If True, the command does not inherit the minion's environment variables."),
  prepend_path: scalarText
    .optional()
    .describe("Folders to put at the front of the command's `PATH`, with colons between them."),
  umask: takes(
    'octal mask',
    umask.optional().describe("The umask for the command, such as `'027'`."),
  ),
  timeout: numeric
    .pipe(z.number().nonnegative())
    .optional()
    .describe(
      "The seconds after which the command's whole process group is killed, and the command counts as failed. Without it, there is no limit.",
    ),
  bg: flag
    .optional()
    .describe(
      'If True, start the command in the background and do not wait. Its output and exit status are lost.',
    ),
  rstrip: flag
    .optional()
    .describe('Strip white space from the end of the output. On unless False.'),
  reset_system_locale: flag
    .optional()
    .describe(
      "Set `LANGUAGE` and each `LC_` variable but `LC_ALL` to `C`, so that the output does not depend on the host's language. On unless False.",
    ),
  stdin_raw_newlines: flag
    .optional()
    .describe('If True, pass a literal `\\n` in `stdin` as it is.'),
  redirect_stderr: flag.optional().describe('If True, merge standard error into standard output.'),
  output_encoding: scalarText
    .optional()
    .describe('The encoding in which the output is read, such as `latin-1`. Without it, UTF-8.'),
  success_retcodes: takes(
    'list, or text with commas',
    commaList(whole)
      .optional()
      .describe('Exit statuses besides 0 that count as success, and are reported as 0.'),
  ),
  success_stdout: takes(
    'list, or text with commas',
    commaList(scalarText)
      .optional()
      .describe(
        'Texts that make the command a success, whatever its exit status, if its standard output contains one.',
      ),
  ),
  success_stderr: takes(
    'list, or text with commas',
    commaList(scalarText)
      .optional()
      .describe(
        'Texts that make the command a success, whatever its exit status, if its standard error contains one.',
      ),
  ),
};

export interface CommandOptions extends Partial<Arguments<typeof commandOptions>> {
  /** Hand the command to a shell. Otherwise it is only split into words. */
  readonly python_shell?: boolean;
  /** `quiet` keeps the command line out of the log. */
  readonly output_loglevel?: string | undefined;
}
