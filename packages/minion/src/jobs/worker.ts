// The process in which a daemon runs a job that touches the host. It takes one job at a time. If the
// daemon dies it finishes the job, leaves the return in the journal, and exits.
import { checkConfig } from '@brine/common/config/load.ts';
import { minionShape } from '@brine/common/config/minion.ts';
import { stackOf } from '@brine/common/errors/error.ts';
import { logTo } from '@brine/common/log/log.ts';
import { keepSecrets, masked } from '@brine/common/log/secrets.ts';
import {
  noteActivity,
  reportActivityOnSignal,
  reportActivityTo,
} from '@brine/common/process/activity.ts';
import { CAUSE_VARIABLE } from '@brine/common/protocol/cause.ts';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import { jobSpec } from '@brine/common/protocol/job.ts';
import { runJob } from '../context/run-job.ts';
import { checkpoints } from '../journal/checkpoints.ts';
import { Journal } from '../journal/journal.ts';
import { jidOf } from '../journal/own-run.ts';
import { asReturn, keep } from '../journal/returns.ts';
import { MasterLink } from '../link/master-link.ts';
import { runOutsideDaemon } from './outside-daemon.ts';
import { assignment, type Assignment, type Report } from './worker-service.ts';

const PROGRESS_MS = 200;

function tell(message: Report): void {
  if (process.connected) process.send?.(encode(message), () => {});
}

const log = logTo(
  'debug',
  (level, text) => level !== 'silent' && tell({ type: 'log', level, text }),
);
let link: MasterLink | undefined;
let busy = false;

/** Passes on the latest text at most every `PROGRESS_MS`. */
function progressReporter(): { report: (text: string) => void; stop: () => void } {
  let latest: string | undefined;
  const timer = setInterval(() => {
    if (latest !== undefined) tell({ type: 'progress', text: masked(latest) });
    latest = undefined;
  }, PROGRESS_MS);
  return { report: (text) => (latest = text), stop: () => clearInterval(timer) };
}

async function work(job: Assignment): Promise<void> {
  const { ticket, spec, id, configDir, config: data, grains, environment } = job;
  const loaded = checkConfig('minion', configDir, minionShape, { data, files: [], warnings: [] });
  const journal = new Journal(loaded.config);
  link ??= new MasterLink({ id, role: 'call', config: loaded.config, journal: 'none', log });
  const progress = progressReporter();
  const { calls, via, secrets = [] } = conform(jobSpec, decode(spec));
  keepSecrets([...job.secrets, ...secrets]);
  const forget = noteActivity(() => [
    `job ${jidOf(ticket)}: ${calls.map(({ fun }) => fun).join()}`,
  ]);
  if (via === 'reactor') environment[CAUSE_VARIABLE] = jidOf(ticket);
  const result = await runOutsideDaemon(
    { id, loaded, log, program: 'salt-minion', link, grains },
    {
      jid: jidOf(ticket),
      progress: progress.report,
      environment,
      commandLimits: job.commandLimits,
      ...checkpoints({ journal, log }, ticket),
    },
    (context) => runJob(context, calls),
  );
  progress.stop();
  forget();
  tell({ type: 'return', ...(await keep({ journal, log }, ticket, asReturn(result))) });
}

function leaveIfDone(): void {
  if (busy || process.connected) return;
  void Promise.resolve(link?.close()).finally(() => process.exit(0));
}

function crash(error: unknown): void {
  const text = masked(stackOf(error));
  process.send?.(encode({ type: 'log', level: 'error', text }), () => process.exit(1));
}

process.title = 'brine-minion worker';
process.on('uncaughtException', crash);
process.on('unhandledRejection', (error) => log.error(stackOf(error)));
reportActivityOnSignal(process.title);
reportActivityTo((text) => log.warn(text));
process.on('disconnect', leaveIfDone);
process.on('message', (message: Uint8Array) => {
  busy = true;
  work(conform(assignment, decode(message))).then(() => {
    busy = false;
    leaveIfDone();
  }, crash);
});
