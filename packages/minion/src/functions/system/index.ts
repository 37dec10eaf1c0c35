import type { ModuleDoc } from '@brine/common/registry/registry.ts';

export * from './clock.ts';
export * from './names.ts';
export * from './power.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Reboot or shut down a host, and read or set its clock and description.',
  example: `
brine 'web1' system.reboot
brine '*' system.get_system_date_time`,
  guide: 'rollouts.md#reboots',
};
