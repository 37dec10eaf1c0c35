import * as z from 'zod';
import { jid } from './job.ts';
import { bytes, nothing, record, type Service } from './service.ts';

export const MAX_EVENT_BYTES = 2 ** 20;
export const MAX_EVENT_NODES = 100_000;
export const MAX_TAG_LENGTH = 1024;

/** What would break a listener's lines, or drive its terminal. */
export const NOT_IN_TAG = /[\p{Cc}\p{Zl}\p{Zp}]/u;

export const eventTag = z
  .string()
  .min(1, 'a tag cannot be empty')
  .max(MAX_TAG_LENGTH, `a tag has at most ${MAX_TAG_LENGTH} characters`)
  .refine((tag) => !NOT_IN_TAG.test(tag), 'a tag cannot hold tabs, newlines or other controls');

const encoded = bytes.refine(({ length }) => length <= MAX_EVENT_BYTES, 'the event is too large');
/** A retried request has the same token, so that its event fires once. */
const token = z.uuid();

/** What a daemon has for its start event. `grains` are those of `start_event_grains`, encoded. */
export const startNotice = record({ token, grains: encoded.nullable() });
export type StartNotice = z.output<typeof startNotice>;

export const eventsService = {
  event: {
    ask: record({
      token,
      tag: eventTag,
      /** A mapping, encoded. The master sets its `id`, `tag` and `_stamp`. */
      fields: encoded,
      /** The job that fires it. */
      jid: jid.nullable(),
      /** As in Salt, a beacon's event gets no `tag` or `cmd` among its fields. */
      fromBeacon: z.boolean().optional(),
    }),
    answer: nothing,
  },
} satisfies Service;
