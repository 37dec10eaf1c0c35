import type { ModuleDoc } from '@brine/common/registry/registry.ts';

export * from './counters.ts';
export * from './host.ts';
export * from './master.ts';

export const moduleDoc: ModuleDoc = {
  summary: "A host's load, memory, disks, processes and uptime, mostly from `/proc`.",
  example: `
brine '*' status.uptime
brine '*' status.loadavg
brine '*' status.diskusage / ext4`,
};
