import { messageOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import { secretsField } from '@brine/common/log/secrets.ts';
import { encode } from '@brine/common/protocol/codec.ts';
import type { Return } from '@brine/common/protocol/job.ts';
import { MAX_PAYLOAD_BYTES } from '@brine/common/protocol/limits.ts';
import { dict, type Dict } from '@brine/common/values/value.ts';
import { failure, type Result } from '../context/run-job.ts';
import type { Journal } from './journal.ts';
import { jidOf } from './own-run.ts';

export function asReturn({ value, ...rest }: Result, interrupted = false): Return {
  return { ...rest, value: encode(value), interrupted, ...secretsField(value) };
}

/** The return of a job that was cut off. A state run keeps its shape, and ends with a failure. */
export function interruption(why: string, finished: Dict): Return {
  const comment = `The job was interrupted: ${why}`;
  if (finished.size === 0) return asReturn(failure(comment), true);
  const cut = dict({
    name: 'interrupted',
    result: false,
    changes: dict(),
    comment: `${comment}. The state that was running may have been applied in part`,
    __id__: 'interrupted',
    __sls__: null,
    __run_num__: finished.size,
  });
  const value = finished.set('no_|-interrupted_|-interrupted_|-None', cut);
  return asReturn({ value, retcode: 2, success: false, out: 'highstate' }, true);
}

function withinLimits(journal: Journal, returned: Return): Return {
  const { length } = returned.value;
  const limit =
    length > MAX_PAYLOAD_BYTES
      ? `the limit of ${MAX_PAYLOAD_BYTES} bytes`
      : !journal.hasRoomFor(length) && "what journal_max_mb leaves in the minion's journal";
  if (!limit) return returned;
  const lost = `The job ended with retcode ${returned.retcode}, but its return was lost: ${length} bytes is over ${limit}`;
  return { ...asReturn(failure(lost), returned.interrupted), reboot: returned.reboot };
}

/** Puts a return in the journal, and gives what is to be sent. If that fails it is still sent. */
export async function keep(
  { journal, log }: { readonly journal: Journal; readonly log: Log },
  ticket: string,
  returned: Return,
  durable = true,
): Promise<Return> {
  const kept = withinLimits(journal, returned);
  await journal.keepReturn(ticket, kept, durable).catch((error) => {
    log.error(`the return of job ${jidOf(ticket)} is held in memory alone: ${messageOf(error)}`);
  });
  return kept;
}
