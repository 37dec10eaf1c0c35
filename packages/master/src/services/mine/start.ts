import type { mineService } from '@brine/common/protocol/mine.ts';
import type { Handlers } from '@brine/common/protocol/service.ts';
import type { MasterParts } from '../../parts.ts';
import type { Session } from '../../transports/brine/session.ts';
import { grantsOf } from './grants.ts';
import type { MineRequests } from './requests.ts';

export function startMine(parts: MasterParts): { minion: Handlers<typeof mineService, Session> } {
  parts.pillar.readFrom(parts.store);
  const checkGrant = grantsOf(parts.config);
  let loading: Promise<MineRequests> | undefined;
  const requests = (): Promise<MineRequests> =>
    (loading ??= import('./requests.ts').then(({ MineRequests }) => new MineRequests(parts)));
  return {
    minion: {
      async readMine(question, session) {
        checkGrant(session.id, question.names);
        return (await requests()).read(question, session);
      },
      storeMine: async (ask, session) => (await requests()).store(ask, session),
      deleteMine: async ({ name }, session) => (await requests()).delete(name, session),
    },
  };
}
