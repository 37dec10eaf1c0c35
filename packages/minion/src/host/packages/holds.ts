import { failureOf } from '@brine/common/errors/error.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import type { PackageSystem } from './system.ts';

/** The result of holding or releasing one package. */
export interface HoldReport {
  readonly name: string;
  readonly changes: Dict;
  readonly result: boolean;
  readonly comment: string;
}

/** Salt's words for each system. */
const WORDS = {
  apt: {
    free: 'install',
    released: 'is no longer being held',
    stays: 'is already set not to be held',
    pending: 'is set not to be held',
  },
  dnf: {
    free: '',
    released: 'is no longer held',
    stays: 'is not being held',
    pending: 'is set to be unheld',
  },
};

/** The packages whose hold must change. */
export async function pendingHolds(
  system: PackageSystem,
  names: readonly string[],
  held: boolean,
): Promise<string[]> {
  const holds = await system.holds();
  return names.filter((name) => holds.includes(name) !== held);
}

/** The comment on a package's hold in a dry run, or when nothing needs to change. */
export function holdComment(
  system: PackageSystem,
  name: string,
  held: boolean,
  isPending: boolean,
): string {
  const { pending, stays } = WORDS[system.kind];
  if (held) return `Package ${name} is ${isPending ? '' : 'already '}set to be held.`;
  return `Package ${name} ${isPending ? pending : stays}.`;
}

export async function setHolds(
  system: PackageSystem,
  names: readonly string[],
  held: boolean,
): Promise<HoldReport[]> {
  const { free, released } = WORDS[system.kind];
  const pending = await pendingHolds(system, names, held);
  const fault = pending.length > 0 ? await failureOf(system.setHeld(pending, held)) : undefined;
  const failed = pending.length > 0 ? await pendingHolds(system, pending, held) : [];
  return names.map((name) => {
    const idle = { name, changes: new Dict(), result: true };
    if (!pending.includes(name))
      return { ...idle, comment: holdComment(system, name, held, false) };
    if (failed.includes(name)) {
      const comment = `Package ${name} was unable to be ${held ? 'held' : 'unheld'}. ${fault ?? ''}`;
      return { ...idle, result: false, comment: comment.trim() };
    }
    const changes = dict(held ? { old: free, new: 'hold' } : { old: 'hold', new: free });
    return {
      ...idle,
      changes,
      comment: `Package ${name} ${held ? 'is now being held' : released}.`,
    };
  });
}

export function describeHolds(reports: readonly HoldReport[]): Dict {
  return new Dict(reports.map((report) => [report.name, dict({ ...report })]));
}
