import type { Printer } from '@brine/common/cli/printer.ts';
import { Exit } from '@brine/common/cli/program.ts';
import { terminalLog } from '@brine/common/cli/terminal-log.ts';
import { Unreachable } from '@brine/common/protocol/local-socket.ts';
import { someOf } from '@brine/common/text/some-of.ts';
import { Dict } from '@brine/common/values/value.ts';
import { UNJUDGED } from '../client/answers.ts';
import { followJob } from '../client/jobs.ts';
import type { MasterClient } from '../client/master-client.ts';
import type { Published, Targeted } from '../control/service.ts';
import type { JobReport } from './job-report.ts';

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

/** Follows a job that continues without this program. Prints `later` on Ctrl-C or a lost master. */
export function followInForeground<T>(
  printer: Printer,
  later: string,
  follow: () => Promise<T>,
): Promise<T> {
  return interruptibly(printer, later, follow()).catch((error) => {
    printer.status.clear();
    throw error instanceof Unreachable ? new Exit(`${error.message}\n${later}`, 1) : error;
  });
}

/** Prints a job's answers, until the last is in. */
export function showJob(
  master: MasterClient,
  printer: Printer,
  published: Published,
  report: JobReport,
): Promise<void> {
  const { jid } = published;
  const later = `Job ${jid} goes on. To see its returns, run:\n\nbrine-run jobs.lookup_jid ${jid}`;
  const listener = { answer: report.add.bind(report), progress: report.progress.bind(report) };
  return followInForeground(printer, later, () => followJob(master, published, listener)).finally(
    () => report.finish(),
  );
}
