import * as z from 'zod';
import { configFields } from '@brine/common/child/messages.ts';
import { returnShape } from '@brine/common/protocol/job.ts';
import { bytes, record, type Ask, type Service } from '@brine/common/protocol/service.ts';
import { fields, mapping } from '@brine/common/values/schemas.ts';
import { TICKET } from '../journal/own-run.ts';

/**
 * What a job's worker is asked. A running daemon of 0.1.0 starts the installed `minion-worker.cjs`, and
 * must be able to run the job that restarts it. It sends `run` without a `type`, so a field that it
 * lacks needs a default. It takes only `log`, `progress` and `return` messages.
 */
export const workerService = {
  run: {
    ask: record({
      ...configFields,
      ticket: z.string().regex(TICKET),
      spec: bytes,
      id: z.string(),
      grains: mapping,
      fromModules: z.array(z.string()).optional(),
      /** What the daemon knows to have been decrypted. */
      secrets: z.array(z.string()).default([]),
      commandLimits: mapping.optional(),
      environment: fields(z.record(z.string(), z.string().optional())),
    }),
    answer: record(returnShape),
  },
} satisfies Service;
export type Assignment = Ask<typeof workerService, 'run'>;
