import type { mineService } from '@brine/common/protocol/mine.ts';
import type { Handlers } from '@brine/common/protocol/service.ts';
import type { EventParts } from '../../events/bus.ts';
import type { Requester } from '../../minions/link.ts';
import { grantsOf } from './grants.ts';
import type { MineRequests } from './requests.ts';

export function mineHandlers(parts: EventParts): Handlers<typeof mineService, Requester> {
  const checkGrant = grantsOf(parts.config);
  let loading: Promise<MineRequests> | undefined;
  const requests = (): Promise<MineRequests> =>
    (loading ??= import('./requests.ts').then(({ MineRequests }) => new MineRequests(parts)));
  return {
    async readMine(question, requester) {
      checkGrant(requester.id, question.names);
      return (await requests()).read(question, requester);
    },
    storeMine: async (ask, requester) => (await requests()).store(ask, requester),
    deleteMine: async ({ name }, requester) => (await requests()).delete(name, requester),
  };
}
