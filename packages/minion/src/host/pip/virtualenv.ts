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
  venv_bin: optionalName,
  system_site_packages: flag.optional(),
  distribute: noEffect,
  clear: flag.optional(),
  python: optionalName,
  extra_search_dir: texts,
  never_download: flag.optional(),
  prompt: optionalName,
  pip: noEffect,
  symlinks: flag.optional(),
  upgrade: unsupported,
  user: optionalName,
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
