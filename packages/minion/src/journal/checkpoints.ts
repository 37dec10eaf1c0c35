import { messageOf } from '@brine/common/errors/error.ts';
import { warnOnce, type Log } from '@brine/common/log/log.ts';
import { Dict, truthy, type Value } from '@brine/common/values/value.ts';
import type { JobServices } from '../define/context.ts';
import { maskedRun } from '../engine/mask.ts';
import type { Journal } from './journal.ts';

const isUneventful = (result: Value): boolean =>
  result instanceof Dict && result.get('result') === true && !truthy(result.get('changes') ?? null);

/**
 * Records a job's finished states in the journal. Consecutive states that changed nothing share one
 * write, which is made before the job next changes or waits for anything.
 */
export function checkpoints(
  { journal, log }: { readonly journal: Journal; readonly log: Log },
  ticket: string,
): Required<Pick<JobServices, 'checkpoint' | 'beforeChange'>> {
  let unwritten = new Dict();

  function flush(): void {
    if (unwritten.size === 0) return;
    try {
      journal.noteStates(ticket, maskedRun(unwritten));
    } catch (error) {
      warnOnce(log, `finished states cannot be noted: ${messageOf(error)}`);
    }
    unwritten = new Dict();
  }

  function checkpoint(key: string, result: Value): void {
    unwritten.set(key, result);
    if (!isUneventful(result)) flush();
    else if (unwritten.size === 1) setImmediate(flush);
  }

  return { checkpoint, beforeChange: flush };
}
