import { equals } from '@brine/common/values/compare.ts';
import { dict, truthy, type Dict, type Value } from '@brine/common/values/value.ts';
import { invoke } from '../../define/call.ts';
import type { OpenSource } from '../source.ts';

/** A beacon may be polled every second, which no package mirror should be. */
const REFRESH_MS = 3_600_000;

export const open: OpenSource<'pkg'> = ({ pkgs, refresh }, context) => {
  const last = new Map<string, string>();
  let refreshedAt = -Infinity;

  async function statusOf(pkg: string): Promise<{ pkg: string; version: Value; status: string }> {
    const version = async (): Promise<Value> => (await invoke(context, 'pkg.version', [pkg])).value;
    const installed = await version();
    if (!truthy(installed)) return { pkg, version: null, status: 'not-installed' };
    const asItIs = dict({ refresh: false });
    const { value: latest } = await invoke(context, 'pkg.latest_version', [pkg], asItIs);
    // An upgrade between the two questions would be told with the version that it replaced.
    if (!equals(await version(), installed)) return statusOf(pkg);
    return truthy(latest)
      ? { pkg, version: latest, status: 'upgrade' }
      : { pkg, version: installed, status: 'installed' };
  }

  async function poll(): Promise<Dict[]> {
    if (refresh && performance.now() - refreshedAt >= REFRESH_MS) {
      refreshedAt = performance.now();
      await invoke(context, 'pkg.refresh_db');
    }
    const found = [];
    for (const pkg of pkgs) found.push(await statusOf(pkg));
    const changed = found.filter(({ pkg, status }) => (last.get(pkg) ?? status) !== status);
    for (const { pkg, status } of found) last.set(pkg, status);
    return changed.map((each) => dict(each));
  }
  return { poll };
};
