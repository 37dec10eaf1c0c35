import type { StateContext } from '../../define/define-state.ts';
import type { PackageSystem } from '../../host/packages/system.ts';

const REFRESHED = Symbol('the repositories, as they were when this run last refreshed them');

/** Refreshes for a state: always or never if it says so, else once for each set of repositories. */
export async function refreshForRun(
  system: PackageSystem,
  { shared }: StateContext,
  wanted?: boolean,
): Promise<void> {
  const stamp = system.repositoryStamp();
  if (!(wanted ?? shared.get(REFRESHED) !== stamp)) return;
  await system.refresh();
  shared.set(REFRESHED, stamp);
}
