import type { ModuleDoc } from '@brine/common/registry/registry.ts';

export * from './change.ts';
export * from './control.ts';
export * from './show.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'List and change the jobs that a minion runs by itself at set times. The functions that change them report a failure as `result: False`.',
  example: `
brine web1 schedule.add uptime function=status.uptime minutes=5
brine web1 schedule.list
brine web1 schedule.delete uptime`,
  guide: 'schedules.md',
  differences: [
    'With no daemon running, a change goes straight to the saved file. Salt waits 30 seconds and fails, unless it is given `offline=True`.',
  ],
};
