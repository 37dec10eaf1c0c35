import * as z from 'zod';
import { maskedValue } from '@brine/common/log/secrets.ts';
import { encode } from '@brine/common/protocol/codec.ts';
import type { JobSpec } from '@brine/common/protocol/job.ts';
import { returnTo } from '@brine/common/protocol/return-to.ts';
import { scheduledCall } from '@brine/common/protocol/schedule.ts';
import { record } from '@brine/common/protocol/service.ts';

/** A job that the minion starts by itself, as its journal holds it. */
export const ownRun = record({
  call: scheduledCall,
  token: z.string(),
  /** Whether the master is to have its return. */
  reports: z.boolean(),
  /** Apart from the call, since the master is not to have these settings. */
  returnTo: returnTo.optional(),
});
export type OwnRun = z.output<typeof ownRun>;

/**
 * A ticket names a job in the journal. It is the jid for a job from the master, and has a letter
 * in front for the minion's own, since the two may give out the same jid.
 */
export const TICKET = /^s?\d{20}$/;
export const ownTicket = (jid: string): string => `s${jid}`;
export const isOwn = (ticket: string): boolean => ticket.startsWith('s');
export const jidOf = (ticket: string): string => ticket.slice(-20);

export function specOfRun(own: OwnRun, id: string): JobSpec {
  const { fun, args, kwargs, metadata } = own.call;
  const extras = { metadata, returnTo: own.returnTo };
  return {
    calls: [{ fun, args, kwargs }],
    target: id,
    targetType: 'glob',
    user: 'root',
    ...extras,
  };
}

/** The call as the master gets it, to list and to send in events. Its arguments may come from pillar. */
export function reportedCall({ call }: OwnRun): Buffer {
  const [args, kwargs] = [call.args, call.kwargs].map(maskedValue);
  return encode({ ...call, args, kwargs, metadata: call.metadata && maskedValue(call.metadata) });
}
