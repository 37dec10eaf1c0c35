import { setTimeout as wait } from 'node:timers/promises';
import type { Call } from '@brine/common/cli/arguments.ts';
import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import type { ReturnTo } from '@brine/common/protocol/return-to.ts';
import { destinationsOf, type Destination } from '@brine/common/returners/destination.ts';
import type { Dict } from '@brine/common/values/value.ts';
import { failure, runCall, type Result } from '../context/run-job.ts';
import type { Context } from '../define/context.ts';
import { backlogFolder } from '../jobs/lazy-returners.ts';
import type { OutsideDaemonSetup } from '../jobs/outside-daemon.ts';
import { itemOf, Returners, type EndedJob } from '../jobs/returners.ts';
import { asReturn } from '../journal/returns.ts';
import { returnerFaults } from '../returners/faults.ts';

const WAIT_SECONDS = 30;

export interface ReturningCall {
  readonly call: Call;
  readonly returnTo: ReturnTo;
  readonly metadata: Dict | undefined;
  /** Prints the result, which waits for no sink. */
  show(this: void, result: Result): Promise<void>;
}

async function inTime(work: Promise<void>): Promise<void> {
  const late = await Promise.race([work, wait(WAIT_SECONDS * 1000, true, { ref: false })]);
  if (late) throw new BrineError(`no answer in ${WAIT_SECONDS} s`);
}

/**
 * Gives a return of `brine-call` to its returners, after any that wait. It stays in the backlog if a
 * sink is down. False if it could be neither delivered nor kept.
 */
async function giveToReturners(
  { id, loaded, log, program }: OutsideDaemonSetup,
  { grains, pillar }: Context,
  job: EndedJob,
): Promise<boolean> {
  const setup = { id, program, log, grains, minion: { loaded, pillar } };
  const returners = new Returners(setup, backlogFolder(loaded.config));
  const item = itemOf(id, job);

  async function give(destination: Destination): Promise<boolean> {
    const label = `the returner ${destination.name}`;
    // Only root may write to the backlog.
    const notKept = await returners.backlogs.add(destination, job.jid, item).catch(messageOf);
    try {
      await inTime(
        notKept ? returners.send(destination, [item]) : returners.forwarder(destination).forward(),
      );
      return true;
    } catch (error) {
      const fate = notKept
        ? `The return is lost to it, as it cannot be kept: ${notKept}`
        : "The return waits on disk, for the next call or job with this returner, or the daemon's next start.";
      log.error(`${label} failed: ${messageOf(error)}\n${fate}`);
      return !notKept;
    }
  }

  const outcomes = await Promise.all(destinationsOf(job.spec.returnTo, []).map(give));
  await returners.stop();
  return outcomes.every(Boolean);
}

/** Runs a function, shows its result, and gives that to returners. A wrong name fails first. */
export async function callWithReturners(
  setup: OutsideDaemonSetup,
  context: Context,
  { call, show, ...extras }: ReturningCall,
): Promise<Result> {
  const faults = await returnerFaults(extras.returnTo, { tree: context.tree });
  if (faults.length > 0) throw new BrineError(faults.join('\n'));
  const spec = { calls: [call], target: setup.id, targetType: 'glob', user: 'root', ...extras };
  const give = (result: Result): Promise<boolean> =>
    giveToReturners(setup, context, { jid: context.jid, spec, returned: asReturn(result) });
  const result = await runCall(context, call).catch(async (error) => {
    await give(failure(messageOf(error)));
    throw error;
  });
  await show(result);
  return (await give(result)) ? result : { ...result, retcode: result.retcode || 1 };
}
