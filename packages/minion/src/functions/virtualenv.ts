import { join } from 'node:path';
import { runChecked } from '@brine/common/process/run.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { defineFunction, Outcome } from '../define/define-function.ts';
import { describeResult } from '../host/command.ts';
import { createVirtualenv, creationParameters } from '../host/pip/virtualenv.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Create Python virtual environments, and find where their packages lie.',
  example: `
brine '*' virtualenv.create /srv/app/venv venv_bin=venv
brine '*' virtualenv.get_site_packages /srv/app/venv`,
  guide: 'applications.md#pip-and-virtualenv',
};

export const create = defineFunction({
  summary:
    'Create a Python virtual environment. Returns the exit code and output of the program that made it.',
  args: {
    path: scalarText.describe('The folder to create the environment in.'),
    ...creationParameters,
  },
  effect: 'changes-host',
  async run(args, context) {
    const result = await createVirtualenv(context, args.path, args);
    return new Outcome(describeResult(result), result.retcode);
  },
});

export const get_site_packages = defineFunction({
  summary: "The folder of a virtual environment's packages.",
  args: { venv: scalarText.describe("The environment's folder, which holds `bin/python`.") },
  effect: 'reads-host',
  async run({ venv }) {
    const code = 'import sysconfig; print(sysconfig.get_path("purelib"))';
    return (await runChecked([join(venv, 'bin/python'), '-c', code])).trim();
  },
});
