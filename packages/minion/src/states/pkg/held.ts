import { noEffect } from '@brine/common/registry/bind-arguments.ts';
import { flag, scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { change, defineState, unchanged, type Plan } from '../../define/define-state.ts';
import { describeHolds, pendingHolds, setHolds } from '../../host/packages/holds.ts';
import { openPackages } from '../../host/packages/open.ts';
import type { PackageSystem } from '../../host/packages/system.ts';
import { namesOf, targetParameters, targetsOf } from '../../host/packages/targets.ts';

const parameters = { name: scalarText, pkgs: targetParameters.pkgs, version: noEffect };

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
    'Keep `name`, or the packages of `pkgs`, from being upgraded. `replace` releases all others.',
  args: { ...parameters, replace: flag.default(false) },
  async plan({ name, pkgs, replace }, context) {
    const system = await openPackages(context);
    const names = namesOf(targetsOf(system, { name, pkgs }));
    if (names.length === 0 && !replace) return unchanged('No packages to be held provided');
    const others = replace ? (await system.holds()).filter((each) => !names.includes(each)) : [];
    return planHolds(system, await pendingHolds(system, names, true), others);
  },
});

export const unheld = defineState({
  summary: 'Keep `name`, the packages of `pkgs`, or `all` packages free to be upgraded.',
  args: { ...parameters, all: flag.default(false) },
  async plan({ name, pkgs, all }, context) {
    const system = await openPackages(context);
    if (all) return planHolds(system, [], await system.holds());
    const names = namesOf(targetsOf(system, { name, pkgs }));
    if (names.length === 0) return unchanged('No packages to be unheld provided');
    return planHolds(system, [], await pendingHolds(system, names, false));
  },
});
