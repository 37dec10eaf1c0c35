import * as z from 'zod';
import { list, mapping } from '../values/schemas.ts';
import { jid, returnShape, secrets } from './job.ts';
import { mineTarget } from './mine.ts';
import { bytes, record, type Service } from './service.ts';

export const MAX_PEER_TIMEOUT_MS = 3_600_000;

const call = record({ fun: z.string().max(256), args: list, kwargs: mapping });
const timeoutMs = z.int().min(1).max(MAX_PEER_TIMEOUT_MS);

const origin = {
  /** A retried request has the same token, so that it is not carried out twice. */
  token: z.uuid(),
  /** The job that asks. */
  jid: jid.nullable(),
  secrets,
};

/** What `peer` and `peer_run` let a minion ask. */
export const peerService = {
  peerPublish: {
    ask: record({
      ...origin,
      calls: z.array(call).min(1).max(64),
      target: mineTarget,
      targetType: z.string().max(64),
      timeoutMs,
    }),
    /** `jid` is null when nothing matched. */
    answer: record({ jid: jid.nullable(), minions: z.array(z.string()) }),
  },
  /** Waits for the returns of a job that this minion published, and gives those that came in time. */
  peerReturns: {
    ask: record({ jid, timeoutMs }),
    answer: z.array(record({ id: z.string(), ...returnShape })),
  },
  peerRun: {
    ask: record({ ...origin, call }),
    /** `value` is encoded. */
    answer: record({ value: bytes, retcode: z.int(), secrets }),
  },
} satisfies Service;
