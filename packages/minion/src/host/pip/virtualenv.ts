import { basename } from 'node:path';
import { requireProgram } from '@brine/common/process/which.ts';
import { noEffect, unsupported, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { flag, scalarText } from '@brine/common/values/schemas.ts';
import { runCommand, type CommandResult } from '../command.ts';
import { flagsFor } from '../flags.ts';
import type { Host } from '../host.ts';
import { optionalName } from '../parameters.ts';
import { readSetting } from '../setting.ts';
import { texts } from './parameters.ts';

export const creationParameters = {
  venv_bin: optionalName.describe(
    "The program that creates the environment. `venv`, or an interpreter such as `python3.11`, uses Python's own `venv` module. Unless given, it is the setting `venv_bin`, or else `virtualenv`.",
  ),
  system_site_packages: flag
    .optional()
    .describe("Lets a new environment import the host's Python packages too."),
  distribute: noEffect,
  clear: flag
    .optional()
    .describe('Empties an existing environment and creates it again, every time.'),
  python: optionalName.describe(
    'The interpreter for a new environment, such as `python3.11`. It is ignored if `venv_bin` is itself an interpreter.',
  ),
  extra_search_dir: texts.describe(
    'Folders in which the `virtualenv` program looks for the wheels of pip and setuptools.',
  ),
  never_download: flag
    .optional()
    .describe('Stops the `virtualenv` program from downloading pip and setuptools.'),
  prompt: optionalName.describe(
    "The name that a shell's prompt shows while the environment is active.",
  ),
  pip: noEffect,
  symlinks: flag.optional().describe('Links to the interpreter in place of copying it.'),
  upgrade: unsupported,
  user: optionalName.describe('The user who creates the environment, and so owns it.'),
  use_vt: noEffect,
};

export async function createVirtualenv(
  host: Host,
  path: string,
  options: Arguments<typeof creationParameters>,
): Promise<CommandResult> {
  const tool =
    options.venv_bin ?? (await readSetting(host, 'venv_bin', scalarText)) ?? 'virtualenv';
  const isPython = /^(python|pypy)[\d.]*$/.test(basename(tool));
  const standard = isPython || /^(py)?venv/.test(basename(tool));
  const program = standard
    ? [requireProgram(isPython ? tool : (options.python ?? 'python3')), '-m', 'venv']
    : [requireProgram(tool)];
  const flags = flagsFor({
    '--python': !standard && options.python,
    '--never-download': !standard && options.never_download,
    '--prompt': options.prompt,
    '--symlinks': options.symlinks,
    '--clear': options.clear,
    '--system-site-packages': options.system_site_packages,
  });
  const folders = (options.extra_search_dir ?? []).map((folder) => `--extra-search-dir=${folder}`);
  return runCommand(host, [...program, ...flags, ...folders, '--', path], {
    runas: options.user,
  });
}
