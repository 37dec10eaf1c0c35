import type { Handlers } from '@brine/common/protocol/service.ts';
import type { Caller } from '@brine/common/protocol/local-socket.ts';
import type { rolloutsControl } from './control.ts';
import type { MasterParts } from '../parts.ts';

export function startRollouts(_parts: MasterParts): {
  control: Handlers<typeof rolloutsControl, Caller>;
  stop(): Promise<void>;
} {
  return { control: {}, stop: async () => {} };
}
