import * as z from 'zod';
import { list, mapping } from '../values/schemas.ts';
import { jid, returnShape } from './job.ts';
import { bytes, nothing, record, type Service } from './service.ts';

/** For a scheduled job's function, arguments and metadata together. */
export const MAX_SCHEDULED_BYTES = 2 ** 20;
export const MAX_SCHEDULED_NODES = 50_000;
export const MAX_SCHEDULE_NAME = 255;

export const scheduleService = {
  /** A job that the minion started by itself, with its return. Answered only once it is stored. */
  scheduledReturn: {
    ask: record({
      /** Identifies a retried report. The jid cannot, as the minion's clock may repeat one. */
      token: z.uuid(),
      /** When it began. The master keeps this jid only if it is free. */
      jid,
      /** An encoded `scheduledCall`. */
      call: bytes.refine(
        (given) => given.length <= MAX_SCHEDULED_BYTES,
        `the limit is ${MAX_SCHEDULED_BYTES} bytes`,
      ),
      ...returnShape,
    }),
    answer: nothing,
  },
} satisfies Service;

export const scheduledCall = record({
  fun: z.string(),
  args: list,
  kwargs: mapping,
  /** The job's name. Startup states have none. */
  schedule: z.string().max(MAX_SCHEDULE_NAME).optional(),
  metadata: mapping.optional(),
});
export type ScheduledCall = z.output<typeof scheduledCall>;
