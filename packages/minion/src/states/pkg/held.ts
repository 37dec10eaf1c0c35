import { noEffect } from '@brine/common/registry/bind-arguments.ts';
import { flag, scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { change, defineState, unchanged, type Plan } from '../../define/define-state.ts';
import { describeHolds, pendingHolds, setHolds } from '../../host/packages/holds.ts';
import { openPackages } from '../../host/packages/open.ts';
import type { PackageSystem } from '../../host/packages/system.ts';
import { namesOf, targetParameters, targetsOf } from '../../host/packages/targets.ts';

const parameters = {
  name: scalarText.describe(
    'The package, or several with commas between them. With `pkgs` it is only a label.',
  ),
  pkgs: targetParameters.pkgs.describe('The names of several packages, in place of `name`.'),
  version: noEffect,
};

function planHolds(system: PackageSystem, toHold: string[], toRelease: string[]): Plan {
  const would = [
    ...toHold.map((name) => `The following package would be held: ${name}`),
    ...toRelease.map((name) => `The following package would be unheld: ${name}`),
  ].join('\n');
  if (!would) return unchanged('No changes made');
  return change(new Dict(), { would, did: '' }, async () => {
    const holds = await setHolds(system, toHold, true);
    const releases = await setHolds(system, toRelease, false);
    const reports = [...holds, ...releases];
    const lines = [
      ...holds.map(({ comment }) => comment.replace(/\.$/, '')),
      ...releases.map(({ comment }) => comment),
    ];
    const done = reports.filter(({ result }) => result);
    return {
      result: done.length === reports.length,
      changes: describeHolds(done),
      comment: lines.join('\n'),
    };
  });
}

export const held = defineState({
  summary:
    'Keep packages on hold, so that upgrades pass them over. On dnf this needs the versionlock plugin.',
  args: {
    ...parameters,
    replace: flag
      .default(false)
      .describe('Releases every other held package, so that only these are held.'),
  },
  differences: ['A dry run that would hold a package has the result None. Salt reports True.'],
  async plan({ name, pkgs, replace }, context) {
    const system = await openPackages(context);
    const names = namesOf(targetsOf(system, { name, pkgs }));
    if (names.length === 0 && !replace) return unchanged('No packages to be held provided');
    const others = replace ? (await system.holds()).filter((each) => !names.includes(each)) : [];
    return planHolds(system, await pendingHolds(system, names, true), others);
  },
});

export const unheld = defineState({
  summary: 'Keep packages off hold, so that they can be upgraded.',
  args: {
    ...parameters,
    all: flag
      .default(false)
      .describe('Releases every held package, whatever `name` and `pkgs` say.'),
  },
  differences: ['A dry run that would release a package has the result None. Salt reports True.'],
  async plan({ name, pkgs, all }, context) {
    const system = await openPackages(context);
    if (all) return planHolds(system, [], await system.holds());
    const names = namesOf(targetsOf(system, { name, pkgs }));
    if (names.length === 0) return unchanged('No packages to be unheld provided');
    return planHolds(system, [], await pendingHolds(system, names, false));
  },
});
