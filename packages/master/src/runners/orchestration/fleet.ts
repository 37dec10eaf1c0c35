import { BrineError } from '@brine/common/errors/error.ts';
import { globMatcher } from '@brine/common/text/glob.ts';
import type { Fleet } from '@brine/minion/context/embed.ts';
import { listenForEvents } from '../../client/listen.ts';
import { sendJob } from '../../client/send-job.ts';
import type { RunnerContext } from '../define.ts';
import { announce, findRunner, runWithin } from '../run.ts';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export interface OpenFleet {
  readonly fleet: Fleet;
  /** Aborts when the orchestration is interrupted or has ended. */
  readonly signal: AbortSignal;
  close(): void;
}

/** The master's services to one orchestration. `jid` names the events that announce its steps. */
export function openFleet(context: RunnerContext, jid: string): OpenFleet {
  const ending = new AbortController();
  const { signal } = ending;
  const interrupted = new Promise<never>((_, reject) => {
    const message =
      'The orchestration was interrupted. What this step had sent to minions goes on.';
    signal.addEventListener('abort', () => reject(new BrineError(message)));
  });
  interrupted.catch(() => {});

  function close(): void {
    ending.abort();
    for (const name of STOP_SIGNALS) process.off(name, close);
  }

  /** Signals are caught only from the first step on: before it, they must stop a template that spins. */
  function unlessInterrupted<T>(work: Promise<T>): Promise<T> {
    for (const name of STOP_SIGNALS) {
      if (!signal.aborted && !process.listeners(name).includes(close)) process.on(name, close);
    }
    return Promise.race([work, interrupted]);
  }

  const fleet: Fleet = {
    run: (job, answer) => unlessInterrupted(sendJob(context, job, { answer })),
    requireRunner: findRunner,
    runner: (call) => unlessInterrupted(runWithin(context, call)),
    announce: (step) => announce(context, `salt/run/${jid}/args`, step),
    listen: (glob, onEvent) =>
      new Promise((resolve, reject) => {
        const matches = globMatcher(glob);
        const listening = listenForEvents(context, {
          tagmatch: glob,
          signal,
          onListening: () => resolve({ lost }),
          onEvent(tag, data) {
            if (matches(tag)) onEvent(data);
            return false;
          },
        });
        const lost = unlessInterrupted(listening).then(() => interrupted);
        lost.catch(reject);
      }),
  };
  return { fleet, signal, close };
}
