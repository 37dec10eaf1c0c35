import * as z from 'zod';
import type { Level } from '@brine/common/log/log.ts';
import { fields, mapping } from '@brine/common/values/schemas.ts';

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
      ]),
    ),
  }),
);
export type Task = z.output<typeof taskSchema>;

export interface Envelope {
  /** A `Task`, encoded. */
  readonly task: Uint8Array;
  /** Shared memory that names the file being rendered, for when the worker cannot say it. */
  readonly currentFile: Uint8Array;
}

export interface LogMessage {
  readonly level: Level;
  readonly message: string;
}

const MAX_PATH_BYTES = 1024;

export function newFileName(): Uint8Array {
  return new Uint8Array(new SharedArrayBuffer(MAX_PATH_BYTES));
}

export function writeFileName(shared: Uint8Array, file: string): void {
  shared.fill(0).set(Buffer.from(file).subarray(0, MAX_PATH_BYTES));
}

export function readFileName(shared: Uint8Array): string | undefined {
  return Buffer.from(shared).toString().replace(/\0+$/, '') || undefined;
}
