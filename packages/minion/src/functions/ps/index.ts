import type { ModuleDoc } from '@brine/common/registry/registry.ts';

export * from './processes.ts';
export * from './programs.ts';
export * from './resources.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Find and signal processes, and see how much processor time, memory and disk is in use.',
  example: `
brine '*' ps.top
brine '*' ps.pgrep nginx
brine '*' ps.virtual_memory`,
  guide: 'system.md#processes',
  differences: ["Brine reads `/proc` itself. Salt needs Python's psutil."],
};
