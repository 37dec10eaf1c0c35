import { join } from 'node:path';
import * as z from 'zod';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { jid, returnShape } from '@brine/common/protocol/job.ts';
import { nothing, record, type Service } from '@brine/common/protocol/service.ts';
import { fields, mapping } from '@brine/common/values/schemas.ts';
import { eventsControl } from './events.ts';
import { publicationShape, targetedShape, targetShape } from './publication.ts';
import { rolloutsControl } from './rollouts.ts';
import { STANDINGS } from './standing.ts';

export const controlSocket = (config: MasterConfig): string => join(config.sock_dir, 'master.sock');

const ids = z.array(z.string());

export type Target = z.output<z.ZodObject<typeof targetShape>>;
export type Targeted = z.output<z.ZodObject<typeof targetedShape>>;

const publication = record(publicationShape);
export type Publication = z.output<typeof publication>;

const published = record({
  ...targetedShape,
  /** Null when nothing matched. */
  jid: jid.nullable(),
  /** Minions that are not connected, and so will never get the job. */
  unreached: ids,
});
export type Published = z.output<typeof published>;

const id = z.string();
const jobNews = fields(
  z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('return'), id, ...returnShape }),
    z.object({ kind: z.literal('absent'), id, standing: z.enum(STANDINGS) }),
    z.object({ kind: z.literal('progress'), id, text: z.string() }),
  ]),
);
export type JobNews = z.output<typeof jobNews>;

/** What the command-line programs may ask of a running master. */
export const controlService = {
  preview: { ask: record(targetShape), answer: record(targetedShape) },
  publish: { ask: publication, answer: published },
  watch: { ask: record({ jid }), item: z.array(jobNews), answer: nothing },
  /** The minions that are connected, with the release that each runs. */
  present: { ask: nothing, answer: z.map(z.string(), z.string()) },
  /** The minions that are connected, with the IP address that each connected from. */
  addresses: { ask: nothing, answer: z.map(z.string(), z.string().nullable()) },
  /** The release that the master runs, which is not the installed one until it is restarted. */
  release: { ask: nothing, answer: z.string() },
  /** The store's keys, or the master's own, have changed. */
  reloadKeys: { ask: nothing, answer: nothing },
  emit: { ask: z.array(record({ tag: z.string(), data: mapping })), answer: nothing },
  ...eventsControl,
  ...rolloutsControl,
} satisfies Service;
export type ControlService = typeof controlService;
