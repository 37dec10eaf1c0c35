import * as z from 'zod';
import { jid, returnShape } from '@brine/common/protocol/job.ts';
import { nothing, record, type Service } from '@brine/common/protocol/service.ts';
import { publicationShape, targetedShape } from './publication.ts';
import { entry, view } from './rollout-record.ts';

const request = record({
  ...publicationShape,
  /** As after `-b`: a number of minions, or a percentage. */
  batch: z.string(),
  waitMs: z.int().min(0).optional(),
  maxFailures: z.int().positive().optional(),
  lostWaitMs: z.int().min(0).optional(),
  view: view.optional(),
});
export type RolloutRequest = z.output<typeof request>;

const started = record({
  ...targetedShape,
  /** Null when nothing matched. */
  id: jid.nullable(),
  /** Minions that are not connected, and so will never get the job. */
  unreached: z.array(z.string()),
});
export type StartedRollout = z.output<typeof started>;

const news = record({ entry, returned: record(returnShape).optional() });
export type RolloutNews = z.output<typeof news>;

export const rolloutsControl = {
  startRollout: { ask: request, answer: started },
  describeRollout: { ask: record({ id: z.string() }), answer: record({ targeted: z.int(), view }) },
  /** Streams the log, from its entry number `from` to the rollout's end. */
  watchRollout: { ask: record({ id: z.string(), from: z.int() }), item: news, answer: nothing },
  /** A runner has added to a rollout's log. */
  rolloutChanged: { ask: nothing, answer: nothing },
} satisfies Service;
