import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { defineFunction, Outcome } from '../define/define-function.ts';
import { functionsOf } from '../define/functions-of.ts';
import { describeResult, type CommandResult } from '../host/command.ts';
import { optionalName } from '../host/parameters.ts';
import {
  installParameters,
  packageList,
  pipParameters,
  texts,
  uninstallParameters,
} from '../host/pip/parameters.ts';
import { versionOf } from '../host/pip/requirement.ts';
import { openPip } from '../sources/pip.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Install, uninstall and list Python packages with pip.',
  example: `
brine '*' pip.list bin_env=/srv/app/venv
brine '*' pip.install gunicorn bin_env=/srv/app/venv`,
  guide: 'applications.md#pip-and-virtualenv',
  differences: [
    "Without `bin_env`, the functions use the host's `python3`. Salt uses its own Python.",
  ],
};

const { reader } = functionsOf(pipParameters, (context, args) => openPip(context, args));

const packages = {
  pkgs: packageList,
  requirements: texts.describe(
    'Requirements files whose packages to uninstall: `salt://` addresses, or paths on the minion that `user` can read.',
  ),
  ...pipParameters,
  saltenv: optionalName.describe(
    'The environment in which to find the `salt://` files of `requirements`.',
  ),
};
const outcomeOf = (result: CommandResult): Outcome =>
  new Outcome(describeResult(result), result.retcode);

export const version = reader(
  'The version of pip.',
  { bin_env: optionalName, cwd: optionalName },
  (pip) => pip.version(),
);

export const freeze = reader('What is installed, as the lines of a requirements file.', {}, (pip) =>
  pip.freeze(),
);

export const list = reader(
  'The version of each installed package, by name.',
  {
    prefix: scalarText
      .default('')
      .describe('Lists only the packages whose names start with this, in either case.'),
  },
  async (pip, { prefix }) =>
    new Dict(
      [...(await pip.list())].filter(([name]) =>
        name.toLowerCase().startsWith(prefix.toLowerCase()),
      ),
    ),
);

export const is_installed = reader(
  'Whether a package is installed.',
  {
    pkgname: scalarText.describe(
      "The package's name, without a version. Case does not matter, and `-`, `_` and `.` are the same.",
    ),
  },
  async (pip, { pkgname }) => versionOf(await pip.list(), pkgname) !== undefined,
);

export const install = defineFunction({
  summary: "Run `pip install`. Returns pip's exit code and output.",
  args: { ...packages, ...installParameters },
  effect: 'changes-host',
  async run(args, context) {
    const { pkgs = [], saltenv = context.saltenv } = args;
    if (pkgs.length === 0 && !args.requirements && !args.editable)
      return dict({ retcode: 0, stdout: 'No packages to install.' });
    return outcomeOf(await openPip({ ...context, saltenv }, args).install(pkgs, args));
  },
});

export const uninstall = defineFunction({
  summary: "Run `pip uninstall`. Returns pip's exit code and output.",
  args: { ...packages, ...uninstallParameters },
  effect: 'changes-host',
  async run(args, context) {
    const { pkgs = [], saltenv = context.saltenv } = args;
    return outcomeOf(await openPip({ ...context, saltenv }, args).uninstall(pkgs, args));
  },
});
