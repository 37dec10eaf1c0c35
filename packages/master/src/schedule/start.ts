import type { Handlers } from '@brine/common/protocol/service.ts';
import type { scheduleService } from '@brine/common/protocol/schedule.ts';
import type { Session } from '../sessions/session.ts';
import type { MasterParts } from '../parts.ts';

export function startSchedule(_parts: MasterParts): {
  minion: Handlers<typeof scheduleService, Session>;
} {
  return { minion: {} };
}
