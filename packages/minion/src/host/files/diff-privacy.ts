// Whether a file's content may appear in a result.
import { linkEnd } from '@brine/common/files/atomic-write.ts';
import { isWithin } from '@brine/common/files/is-within.ts';
import type { Host } from '../host.ts';
import { parentsOf } from './folders.ts';
import { statusOf } from './status.ts';

export const HIDDEN = '<show_changes=False>';
export const WITHHELD =
  '<withheld, since others cannot read this file; show_changes=True shows it>';

/** Where a result will go, which decides whether it may show a file's content. */
export interface Audience extends Pick<Host, 'config'> {
  /** Whether the result goes to a master, which stores it and tells its listeners. */
  readonly reportsToMaster?: boolean;
  /** The `show_changes` of the call that started this state run. */
  readonly showChanges?: boolean | undefined;
}

export interface Asked {
  readonly show_changes?: boolean | undefined;
  /** An old name for `show_changes`. */
  readonly show_diff?: boolean | undefined;
}

/** Whether any user can read a file. The modes of `root_dir` and its parents are ignored. */
export function othersCanRead({ config }: Audience, name: string): boolean {
  const [path, root] = [linkEnd(name), linkEnd(config.root_dir)];
  const grants = (entry: string, bit: number): boolean =>
    ((statusOf(entry)?.mode ?? bit) & bit) > 0;
  return (
    grants(path, 0o004) &&
    [...parentsOf(path)].every((folder) => isWithin(folder, root) || grants(folder, 0o001))
  );
}

/** The placeholder to show instead of a diff, or undefined if the diff may be shown. */
export function diffStandIn(
  audience: Audience,
  { show_changes, show_diff }: Asked,
  isPublic: () => boolean,
): string | undefined {
  const asked = show_diff === false ? false : (show_changes ?? show_diff ?? audience.showChanges);
  if (asked !== undefined) return asked ? undefined : HIDDEN;
  return audience.reportsToMaster && !isPublic() ? WITHHELD : undefined;
}

/** `diffStandIn` for a file, which is private if it is so now or will be with `mode`. */
export function fileDiffStandIn(
  audience: Audience,
  asked: Asked,
  path: string,
  mode?: number,
): string | undefined {
  const next = (): number => mode ?? statusOf(path)?.mode ?? ~process.umask();
  return diffStandIn(audience, asked, () => (next() & 0o004) > 0 && othersCanRead(audience, path));
}
