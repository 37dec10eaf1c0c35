import { randomUUID } from 'node:crypto';
import type { MinionConfig } from '@brine/common/config/minion.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { warnOnce } from '@brine/common/log/log.ts';
import { isOrdinaryWord } from '@brine/common/log/secret-set.ts';
import { maskedValue, secretsIn } from '@brine/common/log/secrets.ts';
import { causeIn } from '@brine/common/protocol/cause.ts';
import { encode } from '@brine/common/protocol/codec.ts';
import {
  MAX_EVENT_BYTES,
  MAX_EVENT_NODES,
  type StartNotice,
} from '@brine/common/protocol/events.ts';
import { scan } from '@brine/common/protocol/scan.ts';
import { mapping } from '@brine/common/values/schemas.ts';
import { Dict, truthy } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';

export function startNoticeOf(
  grains: Dict,
  { start_event_grains: names }: MinionConfig,
): StartNotice {
  const chosen = new Dict([...grains].filter(([key]) => names.some((name) => name === key)));
  return { token: randomUUID(), grains: names.length > 0 ? encode(chosen) : null };
}

/** A tag that a tree or an operator wrote. It is never masked, or the event would miss its reactions. */
export function writtenTag(tag: string): string {
  if (secretsIn(tag).every(isOrdinaryWord)) return tag;
  throw new BrineError("an event's tag must not hold a decrypted value");
}

/** The fields of an event as the master takes them, with secrets masked. */
export function encodeEvent(data: Dict): Uint8Array {
  const fields = encode(maskedValue(data));
  if (fields.length > MAX_EVENT_BYTES)
    throw new BrineError(`the event is over the limit of ${MAX_EVENT_BYTES} bytes`);
  // The master would end the session over it.
  scan(fields, MAX_EVENT_NODES);
  return fields;
}

/** Resolves once the master has the event, and has stored what reactions need. False with no master. */
export async function fireEvent(context: Context, tag: string, data: Dict): Promise<boolean> {
  const { id, master, onMaster: { runner } = {}, log, environment } = context;
  if (runner) {
    const event = new Dict([...mapping.parse(maskedValue(data)), ['id', id], ['tag', tag]]);
    return truthy(await runner('event.send', [tag, event], new Dict()));
  }
  if (!master) {
    warnOnce(log, 'events are not sent, since there is no master');
    return false;
  }
  const fields = encodeEvent(data);
  const jid = causeIn(environment) ?? (context.jid || null);
  await master.ask('event', { token: randomUUID(), tag, fields, jid });
  return true;
}
