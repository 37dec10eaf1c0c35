import * as z from 'zod';
import { returnShape } from '@brine/common/protocol/job.ts';
import { bytes, record } from '@brine/common/protocol/service.ts';
import { fields, mapping } from '@brine/common/values/schemas.ts';
import { TICKET } from '../journal/own-run.ts';

/**
 * One job, with the daemon's own id, config and grains: the files may have changed since it started.
 * A daemon of 0.1.0 starts the newest installed worker, so a field that it lacks needs a default.
 */
export const assignment = record({
  ticket: z.string().regex(TICKET),
  spec: bytes,
  id: z.string(),
  configDir: z.string(),
  config: mapping,
  grains: mapping,
  /** What the daemon knows to have been decrypted. */
  secrets: z.array(z.string()).default([]),
  commandLimits: mapping.optional(),
  environment: fields(z.record(z.string(), z.string().optional())),
});
export type Assignment = z.output<typeof assignment>;

export const logReport = z.object({
  type: z.literal('log'),
  level: z.enum(['debug', 'info', 'warn', 'error']),
  text: z.string(),
});

export const report = fields(
  z.discriminatedUnion('type', [
    logReport,
    z.object({ type: z.literal('progress'), text: z.string() }),
    z.object({ type: z.literal('return'), ...returnShape }),
  ]),
);
export type Report = z.output<typeof report>;
