import type { Context } from '../define/context.ts';
import type { JobHooks, Minion } from '../jobs/minion.ts';

export interface LastingContext {
  readonly context: Context;
  /** Ends the programs that were started through it. */
  end(this: void): Promise<void>;
}

/** The context of a job that goes on until it is ended. */
export function lastingContext(minion: Minion, hooks: JobHooks): Promise<LastingContext> {
  const stop = new AbortController();
  return new Promise((resolve, reject) => {
    const job: Promise<void> = minion
      .run({ ...hooks, signal: stop.signal }, (context) => {
        return new Promise<void>((finish) => {
          function end(): Promise<void> {
            stop.abort();
            finish();
            return job;
          }
          resolve({ context, end });
        });
      })
      .catch(reject);
  });
}
