import type { Printer } from '@brine/common/cli/printer.ts';
import { Exit } from '@brine/common/cli/program.ts';
import { terminalLog } from '@brine/common/cli/terminal-log.ts';
import { someOf } from '@brine/common/text/some-of.ts';
import { repr } from '@brine/common/values/repr.ts';
import { followRollout } from '../client/follow-rollout.ts';
import type { MasterClient } from '../client/master-client.ts';
import type { Entry } from '../control/rollout-record.ts';
import { JobReport } from './job-report.ts';
import { followInForeground, NOT_ALL_SUCCEEDED } from './show-job.ts';

export const howToReturn = (id: string): string =>
  `Rollout ${id} goes on. To watch it, or to cancel it, run:\n\n` +
  `brine-run rollouts.watch ${id}\nbrine-run rollouts.cancel ${id}`;

/** An exit status has eight bits, and 256 must not read as success. */
const statusFor = (retcode: number): number => (retcode >= 0 && retcode < 256 ? retcode : 1);

function remarksOn(entry: Entry): string[] {
  if (entry.kind === 'sent') return [`\nExecuting run on ${repr(entry.minions)}\n`];
  if (entry.kind === 'rebooting') return [`Waiting for ${entry.id} to reboot.`];
  if (entry.kind !== 'skipped') return [];
  if (entry.why === 'stopped') return [`No job will be sent to ${someOf(entry.minions)}.`];
  return entry.minions.map((id) => `Minion ${id} did not respond. No job will be sent.`);
}

/** Prints a rollout from its start to its end. It gives 0, or throws the `Exit` that it calls for. */
export function showRollout(master: MasterClient, printer: Printer, id: string): Promise<number> {
  return followInForeground(printer, howToReturn(id), async () => {
    const { targeted, view } = await master.persist(() => master.ask('describeRollout', { id }));
    const log = terminalLog(undefined, printer.status);
    const report = new JobReport(printer, targeted, view);
    report.introduce(id);
    let worst = 0;
    const { stopped } = await followRollout(master, id, {
      entry(entry) {
        for (const remark of remarksOn(entry)) report.remark(remark);
        if (entry.kind !== 'lost') return;
        const why =
          entry.standing === 'rebooting'
            ? 'has not come back from its reboot'
            : 'is out of touch and may still be running the job';
        log.warn(
          `${entry.id} ${why}, so it keeps its place. ` +
            `To go on without it: brine-run rollouts.release ${id} ${entry.id}`,
        );
      },
      answer(answer) {
        worst = Math.max(worst, statusFor(answer.retcode));
        return answer.jid === undefined ? report.addUnsent(answer) : report.add(answer, answer.jid);
      },
    }).finally(() => report.finish());
    report.summarise();
    if (stopped || !report.succeeded) throw new Exit(stopped ?? NOT_ALL_SUCCEEDED, worst || 1);
    return 0;
  });
}
