import { BrineError, failureOf } from '@brine/common/errors/error.ts';
import { nestedLines } from '@brine/common/output/nested.ts';
import { plain } from '@brine/common/output/palette.ts';
import { globMatcher, isGlob } from '@brine/common/text/glob.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import type { Target } from './targets.ts';
import type { Inventory, PackageSystem, Choice, Versions } from './system.ts';
import { VersionRule } from './version.ts';

/** What a package tool changed, which may be something even if it failed. */
export interface Transaction {
  readonly changes: Dict;
  readonly problem?: string;
}

export const versionText = (versions: readonly string[] = []): string => versions.join(',');

function differences(before: Versions, after: Versions): Dict {
  const changes = new Dict();
  for (const name of new Set([...after.keys(), ...before.keys()])) {
    const [old, now] = [versionText(before.get(name)), versionText(after.get(name))];
    if (old !== now) changes.set(name, dict({ old, new: now }));
  }
  return changes;
}

const installedChanges = (before: Inventory, after: Inventory): Dict =>
  differences(before.installed, after.installed);

const nested = (info: Dict): string => nestedLines(info, { paint: plain }).join('\n');

/** Runs `work`, and compares the packages before and after. `doing` is the verb for errors. */
export async function transact(
  system: PackageSystem,
  doing: string,
  work: () => Promise<void>,
  changesBetween = installedChanges,
): Promise<Transaction> {
  const before = await system.inventory();
  const fault = await failureOf(work());
  const changes = changesBetween(before, await system.inventory());
  if (fault === undefined) return { changes };
  const errors = nested(dict({ errors: [fault] }));
  return {
    changes,
    problem: `Problem encountered ${doing} package(s). Additional info follows:\n\n${errors}`,
  };
}

/** A transaction as a function reports it. */
export function changesOrThrow({ changes, problem }: Transaction): Dict {
  if (problem === undefined) return changes;
  throw new BrineError(changes.size > 0 ? `${problem}\n${nested(dict({ changes }))}` : problem);
}

export type Removal = 'remove' | 'purge';

/** The installed packages that match the targets' names, which may be globs, and versions. */
export async function findRemovable(
  system: PackageSystem,
  targets: readonly Target[],
  mode: Removal,
  ignoreEpoch?: boolean,
): Promise<Choice[]> {
  const { installed, broken, residual } = await system.inventory();
  const known = new Set([...installed.keys(), ...broken.keys(), ...residual.keys()]);
  const named = targets.flatMap((target) =>
    isGlob(target.name)
      ? [...known].filter(globMatcher(target.name)).map((name) => ({ ...target, name }))
      : target,
  );
  return named.flatMap(({ name, version }) => {
    const found =
      installed.get(name) ??
      broken.get(name) ??
      (mode === 'purge' ? residual.get(name) : undefined);
    if (!found) return [];
    if (!version) return [{ name }];
    const rule = new VersionRule(version, system.compare, ignoreEpoch);
    return found.filter((each) => rule.accepts(each)).map((each) => ({ name, version: each }));
  });
}

const present = ({ installed, broken }: Inventory): Versions => new Map([...installed, ...broken]);

export function removePackages(
  system: PackageSystem,
  choices: readonly Choice[],
  mode: Removal,
): Promise<Transaction> {
  return transact(
    system,
    'removing',
    () => system.remove(choices, mode),
    (before, after) => {
      const installed = differences(present(before), present(after));
      if (mode === 'remove' || system.kind !== 'apt') return installed;
      return dict({ removed: differences(before.residual, after.residual), installed });
    },
  );
}
