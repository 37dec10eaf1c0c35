import * as z from 'zod';
import { nothing, record, type Service } from '@brine/common/protocol/service.ts';
import { fields, mapping } from '@brine/common/values/schemas.ts';

const eventNews = fields(
  z.discriminatedUnion('kind', [
    /** Every event from now on will be heard, whichever master it happens on. */
    z.object({ kind: z.literal('listening') }),
    z.object({ kind: z.literal('event'), tag: z.string(), data: mapping }),
    /** Events may have been missed. */
    z.object({ kind: z.literal('gap'), reason: z.string() }),
  ]),
);
export type EventNews = z.output<typeof eventNews>;

export const eventsControl = {
  /** Streams the events whose tags match a glob or regular expression, until the caller hangs up. */
  listen: { ask: record({ tagmatch: z.string() }), item: eventNews, answer: nothing },
} satisfies Service;
