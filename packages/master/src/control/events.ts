import * as z from 'zod';
import { bytes, nothing, record, type Service } from '@brine/common/protocol/service.ts';
import { fields } from '@brine/common/values/schemas.ts';

export const eventNews = fields(
  z.discriminatedUnion('kind', [
    /** Every event from now on will be heard. */
    z.object({ kind: z.literal('listening') }),
    /** `data` is encoded, so that one event which cannot be read does not end the stream. */
    z.object({ kind: z.literal('event'), tag: z.string(), data: bytes }),
    /** Events may have been missed. */
    z.object({ kind: z.literal('gap'), reason: z.string() }),
    /** The listener does not keep up, and gets no more. */
    z.object({ kind: z.literal('behind') }),
    /** Its pattern cannot be matched, and it gets no more. */
    z.object({ kind: z.literal('refused'), reason: z.string() }),
  ]),
);
export type EventNews = z.output<typeof eventNews>;

export const eventsControl = {
  /** Streams all masters' events that match a glob or regular expression, until the caller hangs up. */
  listen: { ask: record({ tagmatch: z.string() }), item: eventNews, answer: nothing },
} satisfies Service;
