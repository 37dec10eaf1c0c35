import { createHash } from 'node:crypto';
import * as z from 'zod';
import { returnerName } from '../config/returners.ts';
import { encode } from '../protocol/codec.ts';
import { choiceShape, type ReturnTo } from '../protocol/return-to.ts';
import { record } from '../protocol/service.ts';
import { mapping } from '../values/schemas.ts';

/** What a returner is given: jobs' returns, events, or the events of jobs for `master_job_cache`. */
const use = z.enum(['returner', 'event_return', 'job_cache']);
export type Use = z.output<typeof use>;

/** One returner with one choice of settings. Each has a backlog of its own. */
export const destination = record({ name: returnerName, use, ...choiceShape });
export type Destination = z.output<typeof destination>;

/** A return, or an event as its `tag` and `data`. Decrypted values are already masked in it. */
export const item = record({
  /** When it happened, in milliseconds since the epoch. */
  at: z.int(),
  /** The id of the master that fired it. */
  master: z.string().optional(),
  data: mapping,
});
export type Item = z.output<typeof item>;

/** Where a job's return goes: to the returners that it asks for, and to `standing` ones. */
export function destinationsOf(asked: ReturnTo | undefined, standing: string[]): Destination[] {
  const { names = [], config, kwargs } = asked ?? {};
  const all = new Set([...names, ...standing]);
  return Array.from(all, (name) => ({ name, use: 'returner', config, kwargs }));
}

/** Names a backlog. It holds a digest of the settings, as they may include a password. */
export function keyOf({ name, use: used, config, kwargs }: Destination): string {
  const settings = encode([used, config ?? null, kwargs ?? null]);
  return `${name}.${createHash('sha256').update(settings).digest('hex').slice(0, 16)}`;
}
