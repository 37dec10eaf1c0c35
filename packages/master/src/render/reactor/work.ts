import * as z from 'zod';
import { extrasShape, secrets } from '@brine/common/protocol/job.ts';
import { record } from '@brine/common/protocol/service.ts';
import { fields, list, mapping } from '@brine/common/values/schemas.ts';
import { targetShape } from '../../control/publication.ts';

/** An event, with the files that it is to be rendered through, and its `Origin`. */
export const queuedEvent = record({
  tag: z.string(),
  data: mapping,
  files: z.array(z.string()),
  jid: z.string().optional(),
  call: z.string().optional(),
});
export type QueuedEvent = z.output<typeof queuedEvent>;

const call = record({ fun: z.string(), args: list, kwargs: mapping });
/** Where a reaction is written, and as what, such as `local.cmd.run`. */
const origin = { file: z.string(), line: z.int().optional(), fun: z.string() };

export const reaction = fields(
  z.discriminatedUnion('kind', [
    z.object({
      kind: z.literal('local'),
      ...origin,
      call,
      secrets,
      ...extrasShape,
      target: record(targetShape),
    }),
    z.object({ kind: z.literal('runner'), ...origin, call, secrets }),
  ]),
);
export type Reaction = z.output<typeof reaction>;

export const rendering = record({ reactions: z.array(reaction), faults: z.array(z.string()) });
export type Rendering = z.output<typeof rendering>;

/** An event, and one reaction to it. */
const link = record({ tag: z.string(), ...origin });
export type Link = z.output<typeof link>;
export const chain = z.array(link);

/** A reaction that is ready to run. */
export const step = record({
  reaction,
  tag: z.string(),
  /** The first event of the chain, and the reactions since. */
  root: z.string(),
  before: chain,
  /** Whether its event came of a known job or run. */
  traced: z.boolean(),
  /** The minion's call that sent its event. */
  call: z.string().optional(),
  /** The minion that its event names. */
  minion: z.string().optional(),
});
export type Step = z.output<typeof step>;
