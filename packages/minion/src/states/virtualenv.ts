import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { failureOf } from '@brine/common/errors/error.ts';
import { unsupported, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { flag, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { change, defineState, unchanged, type Applied } from '../define/define-state.ts';
import { namedPath } from '../define/locks.ts';
import { optionalName } from '../host/parameters.ts';
import {
  installParameters,
  packageList,
  pipParameters,
  type InstallOptions,
} from '../host/pip/parameters.ts';
import { Pip } from '../host/pip/pip.ts';
import { createVirtualenv, creationParameters } from '../host/pip/virtualenv.ts';
import { openPip } from '../sources/pip.ts';
import { planOrPend } from './pending.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Python virtual environments, and the packages in them.',
  example: `
/srv/app/venv:
  virtualenv.managed:
    - venv_bin: venv
    - requirements: salt://app/requirements.txt`,
  guide: 'applications.md#pip-and-virtualenv',
};

const managedArgs = {
  name: scalarText.describe(
    "The environment's folder. It counts as existing if it has `bin/python`.",
  ),
  ...installParameters,
  ...creationParameters,
  runas: optionalName.describe('Another name for `user`.'),
  cwd: pipParameters.cwd,
  env_vars: pipParameters.env_vars,
  pip_pkgs: packageList.describe(
    'Packages to install in the environment, each as pip takes it, such as `requests>=2.31`.',
  ),
  pip_upgrade: flag
    .optional()
    .describe('Upgrades the packages to the newest versions that fit, in every run.'),
  pip_ignore_installed: flag
    .optional()
    .describe('Another name for `ignore_installed`, which it overrides.'),
  pip_exists_action: optionalName.describe('Another name for `exists_action`, which it overrides.'),
  pip_no_cache_dir: flag
    .optional()
    .describe('Another name for `no_cache_dir`, which it overrides.'),
  pip_cache_dir: optionalName.describe('Another name for `cache_dir`, which it overrides.'),
  pip_download_cache: optionalName.describe(
    'An older name for `pip_cache_dir`, which it overrides.',
  ),
  pip_download: unsupported,
  user: creationParameters.user.describe(
    'The user who creates the environment and runs pip in it, and so owns it.',
  ),
};

function installOptions(args: Arguments<typeof managedArgs>): InstallOptions {
  return {
    ...args,
    upgrade: args.pip_upgrade,
    ignore_installed: args.pip_ignore_installed ?? args.ignore_installed,
    exists_action: args.pip_exists_action ?? args.exists_action,
    no_cache_dir: args.pip_no_cache_dir ?? args.no_cache_dir,
    cache_dir: args.pip_download_cache ?? args.pip_cache_dir ?? args.cache_dir,
  };
}

/** Installs into an environment. What was done to it before is reported even if this fails. */
async function fill(
  pip: Pip,
  args: Arguments<typeof managedArgs>,
  changes: Dict,
  comment: string,
): Promise<Applied> {
  const work = pip.installAndCompare(args.pip_pkgs ?? [], installOptions(args));
  const fault = await failureOf(work);
  if (fault !== undefined) return { result: false, changes, comment: fault };
  const { retcode, stdout, stderr, added, removed } = await work;
  if (added.length + removed.length > 0) {
    changes.set(
      'packages',
      dict({ new: added.length > 0 ? added : '', old: removed.length > 0 ? removed : '' }),
    );
  }
  if (retcode === 0) return { changes, comment };
  return { result: false, changes, comment: `${comment}\n${stdout}\n${stderr}` };
}

export const managed = defineState({
  summary:
    'Keep a Python virtual environment, with packages installed in it. An existing one is not created again when an argument such as `python` changes.',
  args: managedArgs,
  differences: [
    'A dry run shows the state as pending if the environment lacks packages. Salt reports True.',
  ],
  locks: namedPath,
  plan(given, context) {
    const args = { ...given, user: given.user ?? given.runas };
    const { name, clear, pip_pkgs = [], requirements = [], editable = [] } = args;
    const pip = openPip(context, { ...args, bin_env: name });
    const exists = existsSync(join(name, 'bin/python'));
    const hasPackages = pip_pkgs.length + requirements.length + editable.length > 0;

    if (exists && !clear) {
      const [did, created] = ['virtualenv exists', `Virtualenv ${name} is already created`];
      if (!hasPackages) return unchanged(did, created);
      const would = `Packages are set to be installed in virtualenv ${name}`;
      const predict = async (): Promise<Applied> => {
        const satisfied = pip.isSatisfied(pip_pkgs, installOptions(args));
        return !(await failureOf(satisfied)) && (await satisfied)
          ? { result: true, comment: created }
          : {};
      };
      return change(new Dict(), { would, did, predict }, () => fill(pip, args, new Dict(), did));
    }

    const would = `Virtualenv ${name} is set to be ${exists ? 'cleared' : 'created'}`;
    const did = clear ? 'Cleared existing virtualenv' : 'Created new virtualenv';
    return planOrPend(would, async () => {
      // Salt's `old` and `new` are what `python -V` prints on stderr, which since Python 3.4 is nothing.
      const lost = dict(exists ? { cleared_packages: await pip.freeze(), old: '' } : {});
      return change(lost, { would, did }, async () => {
        const { retcode, stdout, stderr } = await createVirtualenv(context, name, args);
        if (retcode !== 0) return { result: false, comment: stdout + stderr };
        const changes = new Dict([...lost, ['new', '']]);
        return hasPackages ? fill(pip, args, changes, did) : { changes };
      });
    });
  },
});
