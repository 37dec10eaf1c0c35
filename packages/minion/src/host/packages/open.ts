import { BrineError } from '@brine/common/errors/error.ts';
import { str } from '@brine/common/values/repr.ts';
import type { Host } from '../host.ts';
import { openApt } from './apt/apt.ts';
import { openDnf } from './dnf/dnf.ts';
import type { PackageOptions } from './options.ts';
import type { PackageSystem } from './system.ts';

/** The host's package system, which `os_family` decides. */
export async function openPackages(host: Host, given: PackageOptions = {}): Promise<PackageSystem> {
  const options = { ...given, fromrepo: given.fromrepo ?? given.repo };
  const grains = await host.grains.current();
  const family = str(grains.get('os_family') ?? null);
  const arch = str(grains.get('osarch') ?? null);
  if (family === 'Debian') return openApt(host, options, arch);
  if (family === 'RedHat') return openDnf(host, options, arch);
  throw new BrineError(
    `Brine manages packages with apt (Debian) and dnf (RedHat), but this host's os_family is ${family}`,
  );
}
