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
  name: anyPath.describe(
    'The absolute path of the folder to unpack into. It is created if it is missing.',
  ),
  ...sourceParameters,
  keep: flag.default(true).describe('An old name for `keep_source`.'),
  source_hash_update: flag
    .default(false)
    .describe(
      'Unpack again whenever the archive differs from the one that the state last unpacked, with or without a `source_hash`.',
    ),
  skip_files_list_verify: flag
    .default(false)
    .describe(
      'Do not look for missing files if the folder exists and `source_hash` is that of the archive last unpacked there.',
    ),
  archive_format: unlessBlank(lowerCase(z.enum(['tar', 'zip']))).describe(
    "The kind of archive. Without it, the ending of the source's name decides.",
  ),
  password: optionalName.describe('The password of an encrypted zip archive.'),
  options: optionalName.describe(
    'Options for `tar` or `unzip`, such as `--strip-components=1`. Those that name another folder or compare dates are refused.',
  ),
  force: flag
    .default(false)
    .describe(
      'Remove what is in the way of a member of another type, such as a file where the archive has a folder.',
    ),
  overwrite: flag.default(false).describe('Unpack in every run, even if all the files are there.'),
  clean: flag
    .default(false)
    .describe(
      "When unpacking, first remove the archive's top-level files and folders from `name`.",
    ),
  clean_parent: flag.default(false).describe('When unpacking, first remove everything in `name`.'),
  user: account.describe('The user who should own the unpacked files. It is checked in every run.'),
  group: account.describe('The group of the unpacked files. It is checked in every run.'),
  if_missing: unlessBlank(anyPath).describe(
    'An absolute path. If it exists, the state does nothing at all.',
  ),
  trim_output: z
    .union([whole, flag])
    .default(false)
    .describe('The most file names to list in the changes. True means 100, and False no limit.'),
  extract_perms: flag
    .default(true)
    .describe(
      "Give a zip's members the modes that it records. False has no effect on a tar archive, or where `unzip` is needed.",
    ),
  enforce_toplevel: flag
    .default(true)
    .describe('Fail if the archive has a file, or more than one folder, at its top level.'),
  enforce_ownership_on: unlessBlank(anyPath).describe(
    "A path within `name` to which `user` and `group` apply, with all that it holds. Without it, they apply to the archive's top-level folders and files.",
  ),
  list_options: noEffect,
  use_cmd_unzip: noEffect,
  tar_options: noEffect,
  recurse: noEffect,
  excludes: unsupported,
  signature: sourceParameters.signature.describe(
    "The address of the archive's detached OpenPGP signature. The state fails unless the signature is valid. An archive cannot have an inline one.",
  ),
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
