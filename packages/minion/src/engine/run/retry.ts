import { setTimeout as sleep } from 'node:timers/promises';
import { repr } from '@brine/common/values/repr.ts';
import type { Retry } from './options.ts';
import type { StateResult } from './result.ts';

/** What a dry run says in place of retrying. */
export function announceRetry(outcome: StateResult, retry: Retry): StateResult {
  const { interval, splay, attempts, until } = retry;
  const comment = `${outcome.comment}  The state would be retried every ${interval} seconds (with a splay of up to ${splay} seconds) a maximum of ${attempts} times or until a result of ${repr(until)} is returned`;
  return { ...outcome, comment };
}

/** Repeats `attempt` until it gives the wanted result. The comment tells of every attempt. */
export async function withRetry(
  { attempts, until, interval, splay }: Retry,
  attempt: () => Promise<StateResult>,
  signal?: AbortSignal,
): Promise<StateResult> {
  const history: string[] = [];
  let outcome = await attempt();
  while (outcome.result !== until && history.length + 1 < attempts) {
    history.push(
      `Attempt ${history.length + 1}: Returned a result of "${repr(outcome.result)}", with the following comment: "${outcome.comment}"`,
    );
    await sleep((interval + Math.random() * splay) * 1000, undefined, { signal });
    outcome = await attempt();
  }
  if (history.length === 0) return outcome;
  return { ...outcome, comment: [...history, outcome.comment].join('\n') };
}
