import { join } from 'node:path';
import { runChecked } from '@brine/common/process/run.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { defineFunction, Outcome } from '../define/define-function.ts';
import { describeResult } from '../host/command.ts';
import { createVirtualenv, creationParameters } from '../host/pip/virtualenv.ts';

export const create = defineFunction({
  summary:
    "Make a Python virtual environment. With `venv_bin: venv`, Python's own module makes it.",
  args: { path: scalarText, ...creationParameters },
  effect: 'changes-host',
  async run(args, context) {
    const result = await createVirtualenv(context, args.path, args);
    return new Outcome(describeResult(result), result.retcode);
  },
});

export const get_site_packages = defineFunction({
  summary: "The folder of a virtual environment's packages.",
  args: { venv: scalarText },
  effect: 'reads-host',
  async run({ venv }) {
    const code = 'import sysconfig; print(sysconfig.get_path("purelib"))';
    return (await runChecked([join(venv, 'bin/python'), '-c', code])).trim();
  },
});
