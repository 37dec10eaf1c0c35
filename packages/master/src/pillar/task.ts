import * as z from 'zod';
import type { Level } from '@brine/common/log/log.ts';
import { anyValue, fields, mapping } from '@brine/common/values/schemas.ts';

/** What each worker starts with. */
export interface WorkerSetup {
  /** The master's `config` and `opts`, encoded. */
  readonly loaded: Uint8Array;
  /** Its one cell becomes 1 when the pool closes. */
  readonly closing: Int32Array;
}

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

export interface Envelope {
  /** A `Task`, encoded. */
  readonly task: Uint8Array;
  /** The memory of its `Progress`. */
  readonly progress: Uint8Array;
}

export interface LogMessage {
  readonly level: Level;
  readonly message: string;
}
