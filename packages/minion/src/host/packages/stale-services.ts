import { processIds, readProcessFile } from '../processes.ts';

/** A line of `maps` for code that has been deleted or replaced, in a folder that packages own. */
const STALE_CODE = /^\S+ ..x. \S+ \S+ \d+ +\/(usr|opt|s?bin|lib\w*)\/.* \(deleted\)$/m;
/** The hierarchy that systemd keeps, in cgroups 2 or 1. A slice's name may hold other slices. */
const SERVICE = /^\d+:(?:name=systemd)?:(?:\/[^/\n]+\.slice)*\/([^/\n]+)\.service(?:\/|$)/m;

/** The systemd services with a process that runs a program or library which is no longer on disk. */
export function staleServices(): string[] {
  const stale = new Set<string>();
  for (const pid of processIds()) {
    const service = SERVICE.exec(readProcessFile(pid, 'cgroup') ?? '')?.[1];
    // To restart a user's manager would end that user's session.
    if (service === undefined || service.startsWith('user@') || stale.has(service)) continue;
    if (STALE_CODE.test(readProcessFile(pid, 'maps') ?? '')) stale.add(service);
  }
  return [...stale].sort();
}
