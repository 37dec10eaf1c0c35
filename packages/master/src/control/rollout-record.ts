import * as z from 'zod';
import { jid, jobSpec } from '@brine/common/protocol/job.ts';
import { record } from '@brine/common/protocol/service.ts';
import { fields } from '@brine/common/values/schemas.ts';
import { STANDINGS } from './standing.ts';

const id = z.string();
const ids = z.array(id);
/** How the job stands on a minion that is out of touch. `rebooting` is one that has not come back. */
const standing = z.enum([...STANDINGS, 'rebooting']);

/** How the operator asked to see it, so that a later watch prints the same. */
export const view = record({
  /** Print all answers together at the end, rather than each as it comes. */
  together: z.boolean(),
  hideAbsent: z.boolean(),
  summary: z.boolean(),
  verbose: z.boolean(),
  showJid: z.boolean(),
  progress: z.boolean().optional(),
});
export type View = z.output<typeof view>;

/** What is fixed when a rollout starts. All that happens after is in its log. */
export const plan = record({
  created: z.int(),
  spec: jobSpec,
  /** In the order of their turns. */
  minions: ids,
  /** How many may have the job at once. */
  size: z.int(),
  /** How long a place stays empty after its minion has finished. */
  waitMs: z.int(),
  maxFailures: z.int().optional(),
  /** How long a reboot may take, and lost minions may hold every place before the rollout stops. */
  lostWaitMs: z.int(),
  timeoutMs: z.int(),
  /** How long after the start minions that are not connected are still waited for. */
  deliverWithinMs: z.int(),
  view,
});
export type Plan = z.output<typeof plan>;

/** Why a minion does not get the job. It was `absent` at the start, and `gone` at its turn. */
const skipReason = z.enum(['no key', 'absent', 'gone', 'stopped']);
export type SkipReason = z.output<typeof skipReason>;

/** Each minion ends in exactly one entry that is `returned`, `silent` or `skipped`. */
export const entry = fields(
  z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('sent'), jid, minions: ids }),
    /** The job is known never to have reached the minion, which waits for another turn. */
    z.object({ kind: z.literal('requeued'), id }),
    /** The minion is out of touch. It may be running the job, so it keeps its place. */
    z.object({ kind: z.literal('lost'), id, jid, standing }),
    z.object({ kind: z.literal('found'), id }),
    /** The job has returned, but the minion keeps its place until it has booted again. */
    z.object({ kind: z.literal('rebooting'), id, failed: z.boolean() }),
    z.object({ kind: z.literal('returned'), id, jid, failed: z.boolean() }),
    z.object({ kind: z.literal('silent'), id, jid, standing }),
    z.object({ kind: z.literal('skipped'), minions: ids, why: skipReason }),
    z.object({ kind: z.literal('stopped'), reason: z.string(), cancelled: z.boolean() }),
    z.object({ kind: z.literal('ended') }),
  ]),
);
export type Entry = z.output<typeof entry>;
