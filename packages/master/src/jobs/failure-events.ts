import type { Return } from '@brine/common/protocol/job.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import type { EventBus } from '../events/bus.ts';
import type { Database } from '../store/schema.ts';
import { valueOf } from './describe.ts';

const EXCEPTION = 'The minion function caused an exception';
/** The rest are in the return's own event. */
const MAX_FAILED_STATES = 100;

/** Within the write that stores a failed return: the events that Salt adds to the return's own. */
export async function recordFailures(
  events: EventBus,
  db: Database,
  { id, jid, fun, user }: { id: string; jid: string; fun: string; user: string },
  { value: bytes, retcode, success, out }: Return,
): Promise<void> {
  if (!success && events.isWanted('_salt_error')) {
    const { value: message } = valueOf(bytes);
    if (typeof message === 'string' && message.startsWith(EXCEPTION)) {
      const data = dict({ message, args: [message] });
      await events.record(db, '_salt_error', () => dict({ id, jid, data }), jid);
    }
  }
  const tag = `salt/job/${jid}/sub/${id}/error/${fun}`;
  if (out !== 'highstate' || !events.isWanted(tag)) return;
  const { value: states } = valueOf(bytes);
  let left = MAX_FAILED_STATES;
  for (const [key, state] of states instanceof Dict ? states : []) {
    if (typeof key !== 'string' || !(state instanceof Dict) || state.get('result') !== false)
      continue;
    const parts = key.split('_|-');
    const said = `Error: ${parts[0]}.${parts.at(-1)}`;
    const more = dict({ retcode, jid, id, success: false, return: said, fun, user });
    await events.record(db, tag, () => new Dict([...state, ...more]), jid);
    if ((left -= 1) === 0) return;
  }
}
