import type { Printer } from '@brine/common/cli/printer.ts';
import { Exit } from '@brine/common/cli/program.ts';
import { terminalLog } from '@brine/common/cli/terminal-log.ts';
import { Unreachable } from '@brine/common/protocol/local-socket.ts';
import { someOf } from '@brine/common/text/some-of.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { Publication, Published, Targeted } from '../control/service.ts';
import { absentMinion, answerFrom, UNJUDGED, unknownMinion } from './answers.ts';
import type { JobReport } from './job-report.ts';
import type { MasterClient } from './master-client.ts';

const EXIT_NO_MATCH = 2;
const EXIT_INTERRUPTED = 130;

export const NOT_ALL_SUCCEEDED = 'Minions returned with non-zero exit code';

/**
 * Says who was left out, and ends the program if that is everyone. Otherwise gives the exit status
 * of `work`, which is 1 at best if the target could not be judged for a minion.
 */
export async function withTargeted(
  printer: Printer,
  { minions, missing, unjudged, fault }: Targeted,
  work: () => Promise<number>,
): Promise<number> {
  const leftOut = unjudged.length > 0 && `Left out, as ${UNJUDGED}: ${someOf(unjudged)}`;
  if (minions.length + missing.length === 0) {
    printer.remark('No minions matched the target. No command was sent, no jid was assigned.');
    if (!printer.forPeople) await printer.result(new Dict());
    if (leftOut) throw new Exit(leftOut, 1);
    throw new Exit(fault ? `No return received: ${fault}` : 'No return received', EXIT_NO_MATCH);
  }
  if (leftOut) terminalLog().error(leftOut);
  return (await work()) || Number(unjudged.length > 0);
}

/** Awaits `work`. Ctrl-C meanwhile ends the program with `parting`. */
export function interruptibly<T>(printer: Printer, parting: string, work: Promise<T>): Promise<T> {
  const onInterrupt = (): void => {
    printer.status.clear();
    process.stderr.write(`\n${parting}\n`, () => process.exit(EXIT_INTERRUPTED));
  };
  process.once('SIGINT', onInterrupt);
  return work.finally(() => process.off('SIGINT', onInterrupt));
}

/** For a request that starts something: if the master is lost midway, says how to find out. */
export async function inDoubt<T>(asked: Promise<T>, advice: string): Promise<T> {
  try {
    return await asked;
  } catch (error) {
    if (!(error instanceof Unreachable) || error.stage === 'absent') throw error;
    throw new Exit(`${error.message}\n${advice}`, 1);
  }
}

export function publish(master: MasterClient, request: Publication): Promise<Published> {
  const advice = "The job may have been published; see 'brine-run jobs.list_jobs'.";
  return inDoubt(master.ask('publish', request), advice);
}

/** Follows what goes on without this program. On Ctrl-C, or with the master lost, it says `later`. */
export function attend<T>(printer: Printer, later: string, follow: () => Promise<T>): Promise<T> {
  return interruptibly(printer, later, follow()).catch((error) => {
    printer.status.clear();
    throw error instanceof Unreachable ? new Exit(`${error.message}\n${later}`, 1) : error;
  });
}

/** Feeds a job's answers to a report, until the last is in. */
export async function followJob(
  master: MasterClient,
  printer: Printer,
  { jid, minions, missing }: Published,
  report: Pick<JobReport, 'add' | 'progress'>,
): Promise<void> {
  for (const id of missing) await report.add(unknownMinion(id));
  if (jid === null) return;
  const later = `Job ${jid} goes on. To see its returns, run:\n\nbrine-run jobs.lookup_jid ${jid}`;
  await attend(printer, later, () =>
    master.follow(jid, minions, async (news) => {
      if (news.kind === 'progress') report.progress(news.id, news.text);
      else if (news.kind === 'return') await report.add(answerFrom(news.id, news));
      else await report.add(absentMinion(news.id, news.standing, jid));
    }),
  );
}
