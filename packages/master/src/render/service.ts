import * as z from 'zod';
import type { Level } from '@brine/common/log/log.ts';
import { calls } from '@brine/common/protocol/job.ts';
import { bytes } from '@brine/common/protocol/service.ts';
import { anyValue, fields, list, mapping } from '@brine/common/values/schemas.ts';

const audience = z.enum(['minion', 'operator']);
const environment = z.string().nullable();

/** What a minion may have pillar for, and the calls of the operators' jobs that it is running. */
const approved = fields(
  z.object({
    grains: bytes,
    /** Globs of the grains that need no approval. */
    trusted: z.array(z.string()),
    saltenv: environment,
    pillarenv: environment,
    calls: z.array(calls.element),
  }),
);
export type Approved = z.output<typeof approved>;

/** What a compile found, for the master to store. */
export interface Verdict {
  /** The approved grains, if an operator's job has changed them. */
  readonly grains: Uint8Array | undefined;
  /** What the pillar was withheld for. */
  readonly refused: readonly ('grain' | 'environment')[];
}

export const taskSchema = fields(
  z.object({
    minion: fields(z.object({ id: z.string(), grains: mapping })),
    request: fields(
      z.object({ saltenv: environment, pillarenv: environment, override: mapping.nullable() }),
    ),
    /** Present when the minion itself asks. */
    approved: approved.optional(),
    work: fields(
      z.discriminatedUnion('kind', [
        z.object({ kind: z.literal('compile'), audience }),
        z.object({ kind: z.literal('explain'), audience, key: z.string(), delimiter: z.string() }),
        z.object({ kind: z.literal('showTop'), audience }),
        z.object({ kind: z.literal('react'), audience, input: anyValue }),
        z.object({
          kind: z.literal('check'),
          audience,
          mods: z.array(z.string()),
          strict: z.boolean().optional(),
        }),
      ]),
    ),
  }),
);
export type Task = z.output<typeof taskSchema>;

export const runnerCall = fields(
  z.object({ name: z.string(), args: list, kwargs: mapping, grains: mapping.optional() }),
);

/** What a task came to. Only a compile has errors beside its data, or secrets in it. */
export interface Outcome {
  /** Encoded, as the master passes a pillar on without reading it. */
  readonly data: Uint8Array;
  readonly errors: string[];
  readonly secrets: string[];
  /** `data` without the secrets, if it has any. */
  readonly masked?: Uint8Array;
  readonly verdict?: Verdict;
}

export type ToWorker =
  | { type: 'setup'; loaded: Uint8Array }
  | { type: 'task'; task: Uint8Array }
  /** A runner's encoded value, or its error. */
  | { type: 'answer'; n: number; answer: Uint8Array | string };

export type FromWorker =
  | { type: 'ready' }
  | { type: 'log'; level: Level; text: string }
  | { type: 'call'; n: number; call: Uint8Array }
  | { type: 'done'; outcome: Outcome }
  | { type: 'failed'; error: string };
