import type { Handlers } from '@brine/common/protocol/service.ts';
import type { mineService } from '@brine/common/protocol/mine.ts';
import type { Session } from '../sessions/session.ts';
import type { MasterParts } from '../parts.ts';

export function startMine(_parts: MasterParts): { minion: Handlers<typeof mineService, Session> } {
  return { minion: {} };
}
