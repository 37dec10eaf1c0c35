import { Malformed } from '@brine/common/protocol/scan.ts';
import type { scheduleService } from '@brine/common/protocol/schedule.ts';
import type { Handlers } from '@brine/common/protocol/service.ts';
import type { MasterParts } from '../parts.ts';
import { ScheduledRuns } from '../services/scheduled-runs.ts';
import type { Session } from '../transports/brine/session.ts';

export function startSchedule(parts: MasterParts): {
  minion: Handlers<typeof scheduleService, Session>;
  stop(): Promise<void>;
} {
  const runs = new ScheduledRuns(parts);
  const runners =
    parts.config.schedule.size > 0
      ? import('./runners.ts').then(({ scheduleRunners }) => scheduleRunners(parts))
      : undefined;
  return {
    stop: async () => (await runners)?.stop(),
    minion: {
      async scheduledReturn(report, { id, role }) {
        if (role !== 'daemon') throw new Malformed('only a daemon runs a schedule');
        await runs.take(id, report);
        return null;
      },
    },
  };
}
