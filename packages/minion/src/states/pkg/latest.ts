import { noEffect, unsupported, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { flag } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import {
  change,
  defineState,
  failed,
  unchanged,
  type Plan,
  type StateContext,
} from '../../define/define-state.ts';
import { installPackages, newerVersions } from '../../host/packages/install.ts';
import { openPackages } from '../../host/packages/open.ts';
import { upgradeOptions } from '../../host/packages/options.ts';
import { namesOf, targetsOf } from '../../host/packages/targets.ts';
import { transact, versionText } from '../../host/packages/transaction.ts';
import { fetcher } from '../../sources/fetch.ts';
import { refreshForRun } from './refresh.ts';
import { listed, NOTHING_TO_INSTALL, requestParameters, toolFailed } from './request.ts';

/** Salt counts packages, rather than name them, above this many. */
const MOST_NAMED = 10;

function allCurrent(names: readonly string[]): string {
  if (names.length > MOST_NAMED) return `All ${names.length} packages are up-to-date.`;
  return names.length > 1
    ? `All packages are up-to-date (${listed(names)}).`
    : `Package ${names[0]} is already up-to-date`;
}

function othersCurrent(names: readonly string[], verb: 'are' | 'were'): string[] {
  if (names.length > MOST_NAMED) return [`${names.length} packages ${verb} already up-to-date`];
  return names.length > 0
    ? [`The following packages ${verb} already up-to-date: ${listed(names)}`]
    : [];
}

const latestParameters = {
  ...requestParameters,
  watch_flags: noEffect,
  sources: unsupported,
  downloadonly: unsupported,
  debconf: unsupported,
  pkgs: requestParameters.pkgs.describe('The names of several packages, in place of `name`.'),
};

async function planLatest(
  args: Arguments<typeof latestParameters>,
  context: StateContext,
): Promise<Plan> {
  const system = await openPackages(context, args);
  const names = namesOf(targetsOf(system, { ...args, sources: undefined }));
  if (names.length === 0) return unchanged(NOTHING_TO_INSTALL);
  await refreshForRun(system, context, args.refresh);
  const newer = await newerVersions(system, names);
  const { installed } = await system.inventory();
  const current = names.filter((name) => !newer.has(name));
  const unknown = current.filter((name) => !installed.has(name));
  if (unknown.length > 0)
    return failed(unknown.map((name) => `No information found for '${name}'.`).join(' '));
  if (newer.size === 0) return unchanged(allCurrent(names));

  const due = [...newer.keys()];
  const would = [
    `The following packages would be installed/upgraded: ${listed(due)}`,
    ...othersCurrent(
      current.map((name) => `${name} (${versionText(installed.get(name))})`),
      'are',
    ),
  ].join('\n');
  return change(new Dict(), { would, did: '' }, async () => {
    const targets = due.map((name) => ({ name }));
    const done = await installPackages(fetcher(context), system, targets, args);
    if (done.problem) return toolFailed(done);
    const after = (await system.inventory()).installed;
    const upgraded = due.filter((name) => after.get(name)?.at(-1) === newer.get(name));
    const behind = due.filter((name) => !upgraded.includes(name));
    const comment = [
      behind.length > 0 && `The following packages failed to update: ${listed(behind)}`,
      upgraded.length > 0 &&
        `The following packages were successfully installed/upgraded: ${listed(upgraded)}`,
      ...othersCurrent(current, 'were'),
    ];
    return {
      result: behind.length === 0,
      changes: done.changes,
      comment: comment.filter(Boolean).join(' '),
    };
  });
}

export const latest = defineState({
  summary: 'Keep packages installed at the newest version that the repositories offer.',
  args: latestParameters,
  plan: planLatest,
  onWatch: planLatest,
});

export const uptodate = defineState({
  summary: 'Upgrade every installed package that has a newer version, or only those of `pkgs`.',
  args: {
    ...requestParameters,
    dist_upgrade: flag
      .optional()
      .describe(
        'On apt, includes upgrades that must add or remove other packages. Unless given, it is on only with `pkgs`.',
      ),
    ...upgradeOptions,
    downloadonly: unsupported,
    download_only: unsupported,
    name: requestParameters.name.describe('Only a label: it does not choose a package.'),
    pkgs: requestParameters.pkgs.describe(
      'The only packages to upgrade. Those that are not installed are passed over.',
    ),
    refresh: requestParameters.refresh.describe(
      'Refreshes the package lists first. Off unless True.',
    ),
  },
  differences: [
    'On apt, `pkgs` limits the upgrade to those packages. Salt upgrades every package.',
    'An upgrade that needs a new package does not count as due, unless `dist_upgrade` is set. Salt reports it in every run, and never does it.',
  ],
  async plan(args, context) {
    // Naming packages lets apt add what they need, as only a full upgrade otherwise does.
    const system = await openPackages(context, {
      ...args,
      download_only: false,
      dist_upgrade: args.dist_upgrade ?? Boolean(args.pkgs),
    });
    await refreshForRun(system, context, args.refresh ?? false);
    const only = args.pkgs && namesOf(targetsOf(system, args));
    const due = [...(await system.upgrades())].filter(([name]) => only?.includes(name) ?? true);
    if (due.length === 0) return unchanged('System is already up-to-date');
    const { installed } = await system.inventory();
    const expected = new Dict(
      due.map(([name, version]) => [
        name,
        dict({ new: version, old: versionText(installed.get(name)) }),
      ]),
    );
    const comments = { would: 'System update will be performed', did: 'Upgrade ran successfully' };
    return change(expected, comments, async () => {
      const names = only && due.map(([name]) => name);
      const done = await transact(system, 'upgrading', () => system.upgrade(names));
      if (done.problem) return toolFailed(done);
      const { changes } = done;
      const behind = names?.filter((name) => !changes.has(name)) ?? [];
      if (behind.length === 0) return { changes };
      return {
        result: false,
        changes,
        comment: `The following package(s) failed to update: ${behind.join(', ')}`,
      };
    });
  },
});
