import { setTimeout as wait } from 'node:timers/promises';
import { BrineError } from '@brine/common/errors/error.ts';
import { Unreachable } from '@brine/common/protocol/local-socket.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import type { EventNews } from '../control/events.ts';
import { valueOf } from '../jobs/describe.ts';
import type { ClientParts } from './master-client.ts';

const RETRY_MS = 100;

export interface Listening {
  /** A glob or a regular expression for the whole tag. */
  readonly tagmatch: string;
  /** Returns true to stop listening. */
  onEvent(tag: string, data: Dict): boolean | Promise<boolean>;
  /** Called once, when the subscription is in force on every master. */
  onListening?(): void;
  /** Ends the wait. */
  readonly signal?: AbortSignal;
}

/**
 * Listens from a program on the master's host, through a restart of the master. True when `onEvent`
 * ended it, and false when `signal` did. It warns wherever events may have been missed.
 */
export async function listenForEvents(
  { master, config, log }: ClientParts,
  listening: Listening,
): Promise<boolean> {
  const enough = new AbortController();
  const signal = AbortSignal.any([enough.signal, listening.signal ?? enough.signal]);
  const warnOfGap = (reason: string): void => log.warn(`${reason}: events may have been missed`);
  let begun = false;
  let lostAt: number | undefined;

  async function onItem(news: EventNews): Promise<void> {
    if (news.kind === 'behind')
      throw new BrineError('this listener fell too far behind, so it gets no more events');
    if (news.kind === 'refused') throw new BrineError(news.reason);
    if (news.kind === 'gap') warnOfGap(news.reason);
    else if (news.kind === 'event') {
      const { value } = valueOf(news.data);
      const data = value instanceof Dict ? value : dict({ _error: value });
      if (await listening.onEvent(news.tag, data)) enough.abort();
    } else {
      if (begun) warnOfGap('the master was away');
      else listening.onListening?.();
      [begun, lostAt] = [true, undefined];
    }
  }

  while (!signal.aborted) {
    try {
      await master.ask('listen', { tagmatch: listening.tagmatch }, { onItem, signal });
    } catch (error) {
      if (signal.aborted) break;
      if (!begun || !(error instanceof Unreachable)) throw error;
      lostAt ??= performance.now();
      if (performance.now() - lostAt > config.gather_job_timeout * 1000) throw error;
      await wait(RETRY_MS);
    }
  }
  return enough.signal.aborted;
}
