import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import {
  change,
  defineState,
  unchanged,
  type Applied,
  type Plan,
  type StateTraits,
} from '../define/define-state.ts';
import { noPaths } from '../define/locks.ts';
import type { CommandResult } from '../host/command.ts';
import { optionalName, unlessBlank } from '../host/parameters.ts';
import {
  installParameters,
  uninstallParameters,
  pipParameters,
  texts,
  type InstallOptions,
} from '../host/pip/parameters.ts';
import { didNothing, Pip } from '../host/pip/pip.ts';
import {
  isInstalled,
  parseRequirement,
  versionOf,
  type Installed,
  type Requirement,
} from '../host/pip/requirement.ts';
import { openPip } from '../sources/pip.ts';
import { attempt, planOrPend } from './pending.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    "Python packages, installed with pip in a virtual environment or for the host's own Python.",
  example: `
gunicorn:
  pip.installed:
    - name: gunicorn>=21
    - bin_env: /srv/app/venv`,
  guide: 'applications.md#pip-and-virtualenv',
  differences: [
    "Without `bin_env`, the states manage the packages of the host's `python3`. Salt manages those of its own Python.",
    'Names that differ only in `-`, `_` or `.` are the same package. Salt takes them for different ones.',
  ],
};

export const traits: StateTraits = { reloadsModules: true, locks: noPaths };

const errorOf = ({ stdout, stderr }: CommandResult): string => `Error: ${stdout} ${stderr}`;
const reinstalls = (options: InstallOptions): boolean =>
  Boolean(options.force_reinstall || options.ignore_installed);

/** With `requirements` or `editable`, pip alone can tell what there is to do. */
function planFiles(pip: Pip, options: InstallOptions): Plan {
  const [files, editable] = [options.requirements?.join(), options.editable?.join()];
  const say = (ofFiles: string, ofEditable: string): string =>
    [files && ofFiles, editable && ofEditable].filter(Boolean).join(' ');
  const would = say(
    `Requirements file '${files}' will be processed.`,
    `Package will be installed in editable mode (i.e. setuptools "develop mode") from ${editable}.`,
  );
  const did = say(
    `Successfully processed requirements file ${files}.`,
    `Package successfully installed from VCS checkout ${editable}.`,
  );
  return change(new Dict(), { would, did }, async () => {
    const ran = await pip.installAndCompare([], options);
    if (ran.retcode !== 0) {
      const failure = say(
        `Unable to process requirements file "${files}"`,
        `Unable to install from VCS checkout ${editable}.`,
      );
      return { result: false, comment: `${failure} ${errorOf(ran)}` };
    }
    if (ran.added.length === 0 && !reinstalls(options))
      return { comment: 'Requirements were already installed.' };
    return {
      changes: dict({
        requirements: files ? true : undefined,
        editable: editable ? true : undefined,
      }),
    };
  });
}

/** A comment that first lists the packages that needed nothing. */
function report(already: readonly Requirement[], last: string): string {
  return [...already.map(({ text }) => `Python package ${text} was already installed`), last].join(
    '\n',
  );
}

const allInstalled = (wanted: readonly Requirement[], { upgrade }: InstallOptions): string =>
  report(wanted, `All specified packages are already installed${upgrade ? ' and up-to-date' : ''}`);

interface Job {
  readonly wanted: readonly Requirement[];
  /** The requirements to pass to pip. */
  readonly targets: readonly Requirement[];
  readonly before: Installed;
}

async function install(
  pip: Pip,
  { wanted, targets, before }: Job,
  options: InstallOptions,
): Promise<Applied> {
  const without = (some: readonly Requirement[]): Requirement[] =>
    wanted.filter((item) => !some.includes(item));
  const lines = targets.map(({ text }) => text);
  const ran = await pip.install(lines, options);
  if (ran.retcode !== 0) {
    const failure = `Failed to install packages: ${lines.join(', ')}. ${errorOf(ran)}`;
    return { result: false, comment: report(without(targets), failure) };
  }
  const after = didNothing(ran) ? before : await pip.list();
  const anyNew = [...after].some(([name, version]) => before.get(name) !== version);
  const changed = targets.filter(({ name, conditional }) => {
    if (!name) return anyNew || /^Successfully installed/m.test(ran.stdout);
    const [old, now] = [versionOf(before, name), versionOf(after, name)];
    // pip skips a requirement whose environment marker does not match this host.
    if (now === undefined) return !conditional;
    return old !== now || reinstalls(options) || (conditional && anyNew);
  });
  if (changed.length === 0 && !anyNew) return { comment: allInstalled(wanted, options) };
  const changes = (changed.length > 0 ? changed : targets).map(({ name, text }) => {
    const label = name?.replace(/[^a-z\d.]+/gi, '-') ?? text;
    return [`${label}==${versionOf(after, name) ?? '???'}`, 'Installed'] as const;
  });
  return {
    changes: new Dict(changes),
    comment: report(without(changed), 'All packages were successfully installed'),
  };
}

function planPackages(pip: Pip, lines: readonly string[], options: InstallOptions): Promise<Plan> {
  const wanted = lines.map(parseRequirement);
  const would =
    lines.length > 1
      ? ['Python package(s) set to be installed:', ...lines].join('\n')
      : `Python package ${lines[0]} is set to be installed`;
  return planOrPend(would, async () => {
    const before = await pip.list();
    const isMet = (item: Requirement): boolean => isInstalled(before, item) && !reinstalls(options);
    const targets = wanted.filter((item) => !isMet(item) || item.conditional || options.upgrade);
    if (targets.length === 0) return unchanged(allInstalled(wanted, options));
    const predict = async (): Promise<Applied> => {
      const maybe = targets.every((item) => isMet(item) || item.conditional);
      const asked = targets.map(({ text }) => text);
      const idle = maybe && (await pip.isSatisfied(asked, options));
      return idle ? { result: true, comment: allInstalled(wanted, options) } : {};
    };
    const job = { wanted, targets, before };
    return change(new Dict(), { would, did: '', predict }, () => install(pip, job, options));
  });
}

export const installed = defineState({
  summary: 'Keep Python packages installed.',
  args: {
    name: scalarText.describe(
      'The package as pip takes it, such as `gunicorn>=21`, a path or an address. With `pkgs`, `requirements` or `editable` it is only a label.',
    ),
    pkgs: unlessBlank(z.array(scalarText, 'pkgs argument must be formatted as a list')).describe(
      'Several packages, in place of `name`. It cannot be combined with `requirements` or `editable`.',
    ),
    pip_bin: optionalName.describe('Another name for `bin_env`.'),
    runas: optionalName.describe('Another name for `user`.'),
    ...pipParameters,
    ...installParameters,
  },
  differences: [
    'Extras, as in `requests[socks]`, are installed even if the package is there without them. Salt installs nothing.',
    'With `requirements` or `editable`, a change is reported when the output of `pip freeze` changes. Salt reports one in each run for `editable`, and for `requirements` when pip prints a line that it does not expect.',
    '`pkgs` beside `requirements` or `editable` fails the state. Salt may leave `pkgs` out.',
  ],
  plan(args, context) {
    const { name, pkgs = [], requirements = [], editable = [] } = args;
    const pip = openPip(context, {
      ...args,
      bin_env: args.bin_env ?? args.pip_bin,
      user: args.user ?? args.runas,
    });
    if (requirements.length + editable.length === 0)
      return planPackages(pip, pkgs.length > 0 ? pkgs : [name], args);
    if (pkgs.length > 0)
      throw new BrineError('give pkgs a state of its own, apart from requirements and editable');
    return planFiles(pip, args);
  },
});

export const removed = defineState({
  summary: 'Keep a Python package uninstalled.',
  args: {
    name: scalarText.describe(
      'The package. With a version, as in `requests<2`, it is removed only if the installed version fits.',
    ),
    requirements: texts.describe(
      'Requirements files whose packages are uninstalled along with `name`. Nothing is done if `name` is not installed.',
    ),
    ...pipParameters,
    ...uninstallParameters,
  },
  plan(args, context) {
    const { name } = args;
    const pip = openPip(context, args);
    const requirement = parseRequirement(name);
    const present = async (): Promise<boolean> => isInstalled(await pip.list(), requirement);
    const comments = {
      would: `Package ${name} is set to be removed`,
      did: 'Package was successfully removed.',
      failure: 'Could not remove package.',
    };
    return planOrPend(comments.would, async () => {
      if (!(await present())) return unchanged('Package is not installed.');
      return attempt(new Dict([[name, 'Removed']]), comments, async () => {
        const ran = await pip.uninstall([name], args);
        // pip exits with 0 when it leaves a package that lies outside its environment.
        if (ran.retcode !== 0 || (await present())) throw new BrineError(errorOf(ran));
      });
    });
  },
});
