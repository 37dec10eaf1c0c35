import * as z from 'zod';
import type { Level } from '@brine/common/log/log.ts';
import { anyValue, fields, list, mapping } from '@brine/common/values/schemas.ts';

const audience = z.enum(['minion', 'operator']);
const environment = z.string().nullable();

export const taskSchema = fields(
  z.object({
    minion: fields(z.object({ id: z.string(), grains: mapping })),
    request: fields(
      z.object({ saltenv: environment, pillarenv: environment, override: mapping.nullable() }),
    ),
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

export const runnerCall = fields(z.object({ name: z.string(), args: list, kwargs: mapping }));

/** What a task came to. Only a compile has errors beside its data, or secrets in it. */
export interface Outcome {
  /** Encoded, as the master passes a pillar on without reading it. */
  readonly data: Uint8Array;
  readonly errors: string[];
  readonly secrets: string[];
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
