// The child's side of `Child`.
import { BrineError, messageOf } from '../errors/error.ts';
import { LEVELS, logTo } from '../log/log.ts';
import { masked } from '../log/secrets.ts';
import { reportActivityOnSignal, reportActivityTo } from '../process/activity.ts';
import { conform, decode, encode } from '../protocol/codec.ts';
import { dispatch, type Handlers, type Service } from '../protocol/service.ts';
import { str } from '../values/repr.ts';
import { mapping } from '../values/schemas.ts';
import { reply, type FromChild } from './messages.ts';

/** Resolves when the message is sent, or the parent is found to have gone. */
export function tellParent(message: FromChild): Promise<void> {
  const encoded = encode(message);
  return new Promise((resolve) => process.send?.(encoded, () => resolve()));
}

export const parentLog = logTo(
  'debug',
  (level, text) => void tellParent({ type: 'log', level, text }),
  LEVELS.find((level) => level === process.argv[4]),
);

const awaited = new Map<number, (answer: Uint8Array | string) => void>();
let calls = 0;

/** Asks the `onCall` of the request under way. */
export async function callParent(call: Uint8Array): Promise<Uint8Array> {
  const id = (calls += 1);
  void tellParent({ type: 'call', id, call });
  const answer = await new Promise<Uint8Array | string>((resolve) => awaited.set(id, resolve));
  awaited.delete(id);
  if (typeof answer === 'string') throw new BrineError(answer);
  return answer;
}

/**
 * Answers the parent's requests. One without a `type` is the service's first. Resolves when the
 * parent has closed the channel or died, and the last request has ended.
 */
export async function serveParent<S extends Service>(
  name: string,
  service: S,
  handlers: Handlers<S, null>,
): Promise<void> {
  async function receive(encoded: Uint8Array): Promise<void> {
    const body = conform(mapping, decode(encoded));
    const type = str(body.get('type') ?? Object.keys(service)[0] ?? '');
    if (type === 'reply') {
      const { id, answer } = conform(reply, body);
      return awaited.get(id)?.(answer);
    }
    const answer = await dispatch(service, handlers, { name: type, body }, null);
    return tellParent({ ...(answer as object), type: 'return' });
  }

  reportActivityOnSignal(name);
  reportActivityTo((text) => parentLog.warn(text));
  const underWay = new Set<Promise<unknown>>();
  process.on('message', (message: Uint8Array) => {
    const work: Promise<unknown> = receive(message)
      .catch((error) => tellParent({ type: 'fault', text: masked(messageOf(error)) }))
      .finally(() => underWay.delete(work));
    underWay.add(work);
  });
  await new Promise((resolve) => process.once('disconnect', resolve));
  await Promise.all(underWay);
}
