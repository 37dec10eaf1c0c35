import * as z from 'zod';
import { list, mapping } from '../values/schemas.ts';
import { bytes, record } from './service.ts';

export const jid = z.string().regex(/^\d{20}$/, 'a jid is 20 digits');

export const calls = z.array(record({ fun: z.string(), args: list, kwargs: mapping })).min(1);

/** What a minion learns of a job. */
export const jobSpec = record({
  calls,
  target: z.union([z.string(), z.array(z.string())]),
  targetType: z.string(),
  user: z.string(),
});
export type JobSpec = z.output<typeof jobSpec>;

export const returnShape = {
  /** Encoded, so that the master stores and passes it on without decoding it. */
  value: bytes,
  retcode: z.int32(),
  success: z.boolean(),
  out: z.enum(['nested', 'highstate']),
  /** The job was cut off, and `value` tells how far it had got. */
  interrupted: z.boolean(),
};
export type Return = z.output<z.ZodObject<typeof returnShape>>;
