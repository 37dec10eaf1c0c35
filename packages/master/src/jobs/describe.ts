import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import { jobSpec, type JobSpec } from '@brine/common/protocol/job.ts';
import { MAX_PAYLOAD_BYTES } from '@brine/common/protocol/limits.ts';
import type { Value } from '@brine/common/values/value.ts';
import type { Standing } from '../control/standing.ts';
import type { Job } from '../store/jobs.ts';
import type { DeliveryStatus } from '../store/schema.ts';

export const specOf = (job: Pick<Job, 'spec'>): JobSpec => conform(jobSpec, decode(job.spec));

export function encodeSpec(spec: JobSpec): Buffer {
  const bytes = encode(spec);
  if (bytes.length <= MAX_PAYLOAD_BYTES) return bytes;
  throw new BrineError(`the job's arguments are over the limit of ${MAX_PAYLOAD_BYTES} bytes`);
}

/** A delivery's status as `jobs.status` shows it, with the deadline taken into account. */
export function standingOf(status: DeliveryStatus, { deadline }: Pick<Job, 'deadline'>): Standing {
  if (status === 'sent') return 'unknown';
  const expired = status === 'queued' && Date.now() >= deadline;
  return status === 'undelivered' || expired ? 'never delivered' : status;
}

/** Decodes a return. The master stores returns unchecked, so this one may be unreadable. */
export function valueOf(bytes: Uint8Array): { value: Value; readable: boolean } {
  try {
    return { value: decode(bytes), readable: true };
  } catch (error) {
    return { value: `The minion's return cannot be read: ${messageOf(error)}`, readable: false };
  }
}
