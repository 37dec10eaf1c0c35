import * as z from 'zod';
import { Child, type RequestHooks } from '../child/child.ts';
import { configFields } from '../child/messages.ts';
import { ChildPool } from '../child/pool.ts';
import { BrineError } from '../errors/error.ts';
import type { Log } from '../log/log.ts';
import { bytes, record, type Ask, type Service } from '../protocol/service.ts';
import { mapping } from '../values/schemas.ts';
import { destination } from './destination.ts';

/** A worker keeps this limit itself, and ends what it started. One that fails to is killed. */
export const DELIVERY_SECONDS = 60;
const GRACE_MS = 2000;
const IDLE_MS = 30_000;

/** What minion/src/cli/returner-worker.ts is asked. */
export const returnerService = {
  deliver: {
    ask: record({
      ...configFields,
      destination,
      /** Each is an encoded `item`. */
      items: z.array(bytes),
      /** Absent on a master. */
      minion: record({
        id: z.string(),
        grains: mapping,
        program: z.enum(['salt-call', 'salt-minion']),
      }).optional(),
    }),
    answer: record({}),
  },
} satisfies Service;
export type Consignment = Ask<typeof returnerService, 'deliver'>;

/** A minion's answer when its worker calls for the pillar. */
export const heldPillar = record({ pillar: mapping, secrets: z.array(z.string()) });

/** The process in which one returner runs, so that a hang or crash there holds up nothing else. */
export class ReturnerWorker {
  readonly #pool: ChildPool<Child<typeof returnerService>>;

  constructor(log: Log) {
    const setup = { program: 'returner-worker', service: returnerService, log };
    this.#pool = new ChildPool({ start: () => new Child(setup), idleMs: IDLE_MS });
  }

  /** Resolves once the sink has all of the items. */
  deliver(consignment: Consignment, hooks?: RequestHooks): Promise<void> {
    return this.#pool.use(async (child) => {
      const expire = (): void => child.kill(new BrineError(`no answer in ${DELIVERY_SECONDS} s`));
      const timer = setTimeout(expire, DELIVERY_SECONDS * 1000 + GRACE_MS);
      await child.ask('deliver', consignment, hooks).finally(() => clearTimeout(timer));
    });
  }

  stop(): Promise<void> {
    return this.#pool.stop(new BrineError('it was stopped'));
  }
}
