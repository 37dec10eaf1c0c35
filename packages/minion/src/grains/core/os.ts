import { machine } from 'node:os';
import { readSystemFile } from '../../host/system-file.ts';
import { ask, type Collector } from './collector.ts';
import { distributionGrains } from './distribution.ts';

/** Node was built for the system's own architecture, which on these two has one Debian name. */
const DEBIAN_ARCHITECTURES: Partial<Record<string, string>> = { x64: 'amd64', arm64: 'arm64' };

async function packageArchitecture(family: unknown): Promise<string> {
  if (family !== 'Debian') return machine();
  return (
    DEBIAN_ARCHITECTURES[process.arch] ?? (await ask('dpkg', '--print-architecture')) ?? machine()
  );
}

export const os: Collector = async () => {
  const found = distributionGrains(readSystemFile);
  return { ...found, osarch: await packageArchitecture(found.os_family) };
};
