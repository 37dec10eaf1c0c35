import * as z from 'zod';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { str } from '@brine/common/values/repr.ts';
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
  cwd: scalarText.optional(),
  stdin: anyValue.transform((value) => (value === null ? undefined : str(value))).optional(),
  runas: optionalName,
  group: optionalName,
  shell: scalarText.optional(),
  env: variables.optional(),
  clean_env: flag.optional(),
  prepend_path: scalarText.optional(),
  umask: umask.optional(),
  timeout: numeric.pipe(z.number().nonnegative()).optional(),
  bg: flag.optional(),
  rstrip: flag.optional(),
  reset_system_locale: flag.optional(),
  stdin_raw_newlines: flag.optional(),
  redirect_stderr: flag.optional(),
  output_encoding: scalarText.optional(),
  success_retcodes: commaList(whole).optional(),
  success_stdout: commaList(scalarText).optional(),
  success_stderr: commaList(scalarText).optional(),
};

export interface CommandOptions extends Partial<Arguments<typeof commandOptions>> {
  /** Hand the command to a shell. Otherwise it is only split into words. */
  readonly python_shell?: boolean;
}
