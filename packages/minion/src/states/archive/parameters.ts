import { isAbsolute, join, resolve } from 'node:path';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { isWithin } from '@brine/common/files/is-within.ts';
import { noEffect, unsupported, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { flag, whole } from '@brine/common/values/schemas.ts';
import { account, anyPath } from '../../host/files/parameters.ts';
import { entryAt, isFolder } from '../../host/files/status.ts';
import { lowerCase, optionalName, unlessBlank } from '../../host/parameters.ts';
import { sourceParameters } from '../../sources/choose.ts';
import { signatureAskedBy } from '../../sources/verify.ts';

export const parameters = {
  name: anyPath,
  ...sourceParameters,
  /** An old name for `keep_source`. */
  keep: flag.default(true),
  source_hash_update: flag.default(false),
  skip_files_list_verify: flag.default(false),
  archive_format: unlessBlank(lowerCase(z.enum(['tar', 'zip']))),
  password: optionalName,
  options: optionalName,
  force: flag.default(false),
  overwrite: flag.default(false),
  clean: flag.default(false),
  clean_parent: flag.default(false),
  user: account,
  group: account,
  if_missing: unlessBlank(anyPath),
  trim_output: z.union([whole, flag]).default(false),
  extract_perms: flag.default(true),
  enforce_toplevel: flag.default(true),
  enforce_ownership_on: unlessBlank(anyPath),
  list_options: noEffect,
  use_cmd_unzip: noEffect,
  tar_options: noEffect,
  recurse: noEffect,
  excludes: unsupported,
};

export type Extracted = Arguments<typeof parameters>;

export function checkArguments(args: Extracted): void {
  const { name, if_missing, enforce_ownership_on: owned } = args;
  const faults: [boolean, string][] = [
    [!isAbsolute(name), `${name} is not an absolute path`],
    [
      entryAt(resolve(name)) !== undefined && !isFolder(name),
      `${resolve(name)} exists and is not a directory`,
    ],
    [!isAbsolute(if_missing ?? '/'), "Value for 'if_missing' is not an absolute path"],
    [
      !isWithin(name, owned ?? name),
      `Value for 'enforce_ownership_on' must be within ${join(name, '/')}`,
    ],
    [
      signatureAskedBy(args) === true,
      "An archive needs a detached signature: give its address as 'signature'",
    ],
    [args.clean && args.clean_parent, "Only one of 'clean' and 'clean_parent' can be set to True"],
    [args.clean_parent && resolve(name) === '/', 'Refusing to remove "/"'],
    [
      args.skip_files_list_verify && args.skip_verify,
      'Only one of "skip_files_list_verify" and "skip_verify" can be set to True',
    ],
  ];
  const fault = faults.find(([holds]) => holds);
  if (fault) throw new BrineError(fault[1]);
}
