import { BrineError } from '@brine/common/errors/error.ts';
import { unsupported, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { str } from '@brine/common/values/repr.ts';
import { flag } from '@brine/common/values/schemas.ts';
import { Dict, dict, Float } from '@brine/common/values/value.ts';
import {
  change,
  defineState,
  unchanged,
  type Applied,
  type Plan,
  type StateContext,
} from '../../define/define-state.ts';
import { holdComment, pendingHolds, setHolds, type HoldReport } from '../../host/packages/holds.ts';
import { installPackages, offeredVersions } from '../../host/packages/install.ts';
import { openPackages } from '../../host/packages/open.ts';
import type { PackageSystem } from '../../host/packages/system.ts';
import { namesOf, targetParameters, targetsOf, type Target } from '../../host/packages/targets.ts';
import { withoutEpoch } from '../../host/packages/version.ts';
import { fetcher } from '../../sources/fetch.ts';
import { refuseAmbiguous } from '../unquoted-version.ts';
import { NOTHING_TO_INSTALL, requestParameters, toolFailed } from './request.ts';
import { Survey } from './survey.ts';

const parameters = {
  ...requestParameters,
  ...targetParameters,
  hold: flag
    .optional()
    .describe(
      'True also holds the packages, so that upgrades pass them over, and False releases them. Unless given, holds stay as they are.',
    ),
  allow_updates: flag
    .optional()
    .describe(
      'Accepts an installed version that is newer than the exact `version`, or than the file in `sources`.',
    ),
  reinstall: flag
    .optional()
    .describe('Installs the packages again in every run, even if they are there.'),
  verify_ssl: flag
    .optional()
    .describe('Checks the certificate of an https address in `sources`. On unless False.'),
  pkg_verify: unsupported,
  debconf: unsupported,
  downloadonly: unsupported,
};

/** Beyond these limits (characters, then packages), Salt's comments give a count, not names. */
const MAX_LIST_LENGTH = 19;
const MOST_NAMED = 20;

const label = ({ name, version }: Target): string =>
  version ? name + version.replace(/^(?![<>=!])/, '=') : name;
const labels = (targets: readonly Target[]): string => targets.map(label).join(', ');
const counted = ({ length }: readonly Target[]): string =>
  `${length} targeted ${length > 1 ? 'packages were' : 'package was'}`;

/** A line for each group that has members. */
function linesFor(...groups: [readonly Target[], string][]): string[] {
  return groups.filter(([members]) => members.length > 0).map(([, line]) => line);
}

function freshLine(fresh: readonly Target[]): string {
  if (labels(fresh).length > MAX_LIST_LENGTH) return `${counted(fresh)} installed/updated.`;
  return `The following packages were installed/updated: ${labels(fresh)}`;
}

function keptLine(kept: readonly Target[]): string {
  if (kept.length > MOST_NAMED) return `${counted(kept)} already installed`;
  return `The following packages were already installed: ${labels(kept)}`;
}

/** A package's change of hold is a second line under its change of version. */
function addHoldChanges(changes: Dict, holds: readonly HoldReport[]): Dict {
  for (const { name, changes: held } of holds.filter((report) => report.changes.size > 0)) {
    const versions = changes.get(name);
    const both = (key: string): string =>
      [versions instanceof Dict ? versions.get(key) : '', held.get(key)]
        .map((text) => str(text ?? ''))
        .join('\n')
        .replace(/^\n/, '');
    changes.set(name, dict({ old: both('old'), new: both('new') }));
  }
  return changes;
}

function expectedChanges(work: readonly Target[], versions?: ReadonlyMap<string, string>): Dict {
  return new Dict(
    work.map(({ name }) => [name, dict({ new: versions?.get(name) ?? 'installed', old: '' })]),
  );
}

/** The plan when every package is there, so that only holds may change. */
async function planHolds(
  system: PackageSystem,
  targets: readonly Target[],
  hold: boolean | undefined,
): Promise<Plan> {
  const detail = targets.some(({ version }) => version) ? ' and are at the desired version' : '';
  const summary = `All specified packages are already installed${detail}`;
  if (hold === undefined) return unchanged(summary);
  const names = namesOf(targets);
  const pending = await pendingHolds(system, names, hold);
  const would = [
    summary,
    ...names.map((name) => holdComment(system, name, hold, pending.includes(name))),
  ].join('.\n');
  if (pending.length === 0) return unchanged(would);
  return change(new Dict(), { would, did: summary }, async () => {
    const holds = await setHolds(system, names, hold);
    return {
      result: holds.every(({ result }) => result),
      changes: addHoldChanges(new Dict(), holds),
      comment: [summary, ...holds.map(({ comment }) => comment)].join('.\n'),
    };
  });
}

async function checkUnquotedVersions(
  system: PackageSystem,
  { name, pkgs }: Arguments<typeof parameters>,
  { declaration }: StateContext,
): Promise<void> {
  for (const [text, given] of pkgs ?? [[name, declaration.get('version')] as const]) {
    if (!(given instanceof Float)) continue;
    const one = system.normalize(text);
    const known = [
      ...((await system.offers([one])).get(one)?.versions ?? []),
      ...((await system.inventory()).installed.get(one) ?? []),
    ];
    const upstream = known.map((version) => withoutEpoch(version).replace(/-.*/, ''));
    refuseAmbiguous(`The version of ${one}`, given, upstream);
  }
}

async function plan(args: Arguments<typeof parameters>, context: StateContext): Promise<Plan> {
  const system = await openPackages(context, args);
  const survey = new Survey(context, system, args);
  const targets = await survey.pinLatest(targetsOf(system, args));
  if (targets.length === 0) return unchanged(NOTHING_TO_INSTALL);
  await checkUnquotedVersions(system, args, context);
  const { installed } = await system.inventory();
  const again = args.reinstall ? targets.filter(({ name }) => installed.has(name)) : [];
  const due = await survey.unmet(targets.filter((target) => !again.includes(target)));
  const work = [...due, ...again];
  if (work.length === 0) return planHolds(system, targets, args.hold);

  async function apply(): Promise<Applied> {
    await survey.refresh();
    await checkUnquotedVersions(system, args, context);
    const done = await installPackages(fetcher(context, args.verify_ssl), system, work, args);
    if (done.problem) return toolFailed(done);
    const failed = args.sources?.length
      ? due.filter(({ name }) => !done.changes.has(name))
      : await survey.unmet(due);
    const fresh = due.filter((target) => !failed.includes(target));
    const kept = targets.filter((target) => !work.includes(target));
    const present = namesOf(targets.filter((target) => !failed.includes(target)));
    const holds = args.hold === undefined ? [] : await setHolds(system, present, args.hold);
    const holdLines = (changed: boolean): string[] =>
      holds.filter(({ changes }) => changes.size > 0 === changed).map(({ comment }) => comment);
    const lines = [
      ...linesFor(
        [failed, `The following packages failed to install/update: ${labels(failed)}`],
        [fresh, freshLine(fresh)],
      ),
      ...holdLines(true),
      ...linesFor([kept, keptLine(kept)]),
      ...holdLines(false),
      ...again.map((target) => `Package ${label(target)} was reinstalled.`),
    ];
    const result = failed.length === 0 && holds.every((report) => report.result);
    return { result, changes: addHoldChanges(done.changes, holds), comment: lines.join('\n') };
  }

  const would = linesFor(
    [due, `The following packages would be installed/updated: ${namesOf(due).join(', ')}`],
    [again, `The following packages would be reinstalled: ${labels(again)}`],
  ).join('\n');
  return {
    ...change(expectedChanges(work), { would, did: '' }, apply),
    async predict() {
      try {
        return { changes: expectedChanges(work, await offeredVersions(system, work, args)) };
      } catch (error) {
        // An earlier state may be about to add or repair the repository.
        if (error instanceof BrineError) return {};
        throw error;
      }
    },
  };
}

export const installed = defineState({
  summary:
    'Keep packages installed, from the repositories or from package files. An installed package is left alone unless its version does not fit.',
  args: parameters,
  differences: [
    'A virtual name is met once an installed package provides it, unless a real package has that name. Salt installs a provider and then fails, in every run.',
    'A half-installed or unconfigured package is installed. Salt may report it as present.',
    'On apt, comparisons such as `>1.0,<2` install the newest version that meets them all. Salt fails with "No version matching".',
    'A file in `sources` is installed whatever its name. Salt fails if the name does not end in `.deb`.',
    'An installed package that dpkg has selected for purging keeps that selection. Salt sets it back.',
  ],
  plan,
  onWatch: plan,
});
