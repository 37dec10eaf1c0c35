import { messageOf } from '@brine/common/errors/error.ts';
import type { Return } from '@brine/common/protocol/job.ts';
import type { EventParts } from '../events/bus.ts';
import { measurements } from '../measurements.ts';
import type { Requester } from '../minions/link.ts';
import { advanceSent, storeReturns, type DeliveryKey, type ReturnOf } from '../store/jobs.ts';
import { noteReboots } from '../store/reboots.ts';
import { retryWhileStoreIsDown } from '../store/retry.ts';
import { recordReturns } from './job-events.ts';
import type { Observers } from './observers.ts';
import { reportIgnoredReturners } from './returner-checks.ts';

type Acknowledgement = DeliveryKey & { readonly status: 'running' | 'undelivered' };

/** Stores minions' acknowledgements and returns. */
export class Reports {
  readonly #storeAcknowledgement: (acknowledgement: Acknowledgement) => Promise<void>;
  readonly #storeReturn: (returned: ReturnOf) => Promise<void>;

  constructor(
    private readonly parts: EventParts,
    observers: Observers,
  ) {
    const { store, events } = parts;
    this.#storeAcknowledgement = store.batched(async (db, acknowledgements) => {
      await advanceSent(db, acknowledgements);
      store.afterCommit(() =>
        observers.changed(acknowledgements.filter(({ status }) => status !== 'running')),
      );
      return [];
    });
    this.#storeReturn = store.batched(async (db, returns) => {
      const stored = await storeReturns(db, returns);
      await noteReboots(db, stored);
      await recordReturns(db, events, stored);
      store.afterCommit(() => {
        observers.changed(
          stored.map(({ jid, minion, ...returned }) => ({ jid, minion, returned })),
        );
        measurements.emit('returns', stored);
      });
      return [];
    });
  }

  /** A minion does not repeat this, so the write is retried while the store is down. */
  acknowledge(requester: Requester, jid: string, status: Acknowledgement['status']): Promise<void> {
    return retryWhileStoreIsDown(requester, () =>
      this.#storeAcknowledgement({ jid, minion: requester.id, status }),
    );
  }

  async returned({ id: minion }: Requester, jid: string, returned: Return): Promise<void> {
    await this.#storeReturn({ ...returned, jid, minion }).catch((error) => {
      this.parts.log.error(
        `cannot store the return of ${minion} for job ${jid}: ${messageOf(error)}`,
      );
      throw error;
    });
    await reportIgnoredReturners(this.parts, minion, jid);
  }
}
