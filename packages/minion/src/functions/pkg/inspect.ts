import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { BrineError } from '@brine/common/errors/error.ts';
import { restArguments } from '@brine/common/registry/bind-arguments.ts';
import { remembered } from '@brine/common/values/remember.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { defineFunction, Outcome } from '../../define/define-function.ts';
import { openPackages } from '../../host/packages/open.ts';
import { PackagePrograms } from '../../host/packages/programs.ts';
import { staleServices } from '../../host/packages/stale-services.ts';
import { commaList, lowerCase, off } from '../../host/parameters.ts';
import { isBooted } from '../../host/services/systemctl.ts';
import { packageNames } from './answers.ts';

/** The status of `apt-cache show` when it knows none of the names. */
const NONE_FOUND = 100;

export const show = defineFunction({
  summary:
    'The fields that apt has for each version of some packages, by name and then by version. A name that apt does not know is left out. It needs apt.',
  args: {
    names: restArguments.describe('The packages, or globs such as `nginx-*`.'),
    filter: commaList(lowerCase(scalarText))
      .optional()
      .describe('The only fields to give, in any case, such as `description,provides`.'),
    refresh: off.describe('Refreshes the package lists first.'),
  },
  differences: [
    'Of a field with several lines, such as a description, both give the first. Salt also takes any later line with a colon for a field.',
  ],
  effect: 'reads-host',
  async run({ names, filter = [], refresh }, context) {
    const system = await openPackages(context);
    if (system.kind !== 'apt') throw new BrineError('it needs apt; try pkg.info_installed');
    if (refresh) await system.refresh();
    if (names.length === 0) return new Dict();
    const argv = ['apt-cache', 'show', ...packageNames(names)];
    const { code, stdout, stderr } = await new PackagePrograms(context, {}).ask(argv, [NONE_FOUND]);
    if (code !== 0 && !stderr.includes('No packages found')) throw new BrineError(stderr.trim());
    const packages = new Map<string, Dict>();
    for (const stanza of stdout.split('\n\n')) {
      const lines = stanza.matchAll(/^([^\s:]+):(.*)$/gm);
      const all = Array.from(lines, ([, key = '', text = '']) => [key, text.trim()] as const);
      const { Package: name, Version: version, ...fields } = Object.fromEntries(all);
      if (name === undefined || version === undefined) continue;
      const wanted = Object.entries(fields).filter(
        ([key]) => filter.length === 0 || filter.includes(key.toLowerCase()),
      );
      remembered(packages, name, () => new Dict()).set(version, new Dict(wanted));
    }
    return new Dict(packages);
  },
});

export const which = defineFunction({
  summary:
    'The package that installed a file, or None if none did. It returns False, and fails, if there is no such file.',
  args: { path: scalarText.describe("The file's absolute path.") },
  differences: [
    "It works with dnf too. For a file of no package, Salt gives empty text or a part of dpkg's error.",
  ],
  effect: 'reads-host',
  async run({ path }, context) {
    if (!isAbsolute(path) || !existsSync(path)) return new Outcome(false, 1);
    return (await (await openPackages(context)).owner(path)) ?? null;
  },
});

export const services_need_restart = defineFunction({
  summary:
    'The systemd services that still run a program or library which an upgrade has replaced. It needs root.',
  args: {},
  differences: [
    'Brine reads `/proc`. Salt needs `checkrestart` on Debian, and on Red Hat it asks `dnf needs-restarting`, which also counts packages that hold only scripts or data.',
  ],
  effect: 'reads-host',
  run() {
    if (!isBooted()) throw new BrineError('this host was not booted with systemd');
    if (process.geteuid?.() !== 0) throw new BrineError("only root can see services' libraries");
    return staleServices();
  },
});
