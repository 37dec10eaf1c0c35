import type { StateContext } from '../../define/define-state.ts';
import type { PackageSystem } from '../../host/packages/system.ts';

const REFRESHED = Symbol('the repositories, as they were when this run last refreshed them');

/** Refreshes if `wanted` is true. By default, once a run and after the repositories change. */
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
