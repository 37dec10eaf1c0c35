import * as z from 'zod';
import { calls, extrasShape, secrets } from '@brine/common/protocol/job.ts';

const ids = z.array(z.string());
const milliseconds = z.int().positive();

export const targetShape = {
  target: z.union([z.string(), ids]),
  targetType: z.string(),
  delimiter: z.string().min(1).optional(),
};

export const targetedShape = {
  minions: ids,
  /** Listed ids that have no accepted key. */
  missing: ids,
  /** Left out, for want of the grains or pillar that the target reads. */
  unjudged: ids,
  /** Why the target could not be read, if so. */
  fault: z.string().optional(),
};

export const publicationShape = {
  ...targetShape,
  calls,
  secrets,
  ...extrasShape,
  timeoutMs: milliseconds,
  deliverWithinMs: milliseconds.optional(),
  subset: z.int().positive().optional(),
};
