// The process in which a daemon runs a job that touches the host. It takes one job at a time. If the
// daemon dies it finishes the job, leaves the return in the journal, and exits.
import { receivedConfig } from '@brine/common/child/messages.ts';
import { parentLog as log, serveParent, tellParent } from '@brine/common/child/parent.ts';
import { checkMinionConfig } from '@brine/common/config/minion.ts';
import { stackOf } from '@brine/common/errors/error.ts';
import { keepSecrets, masked } from '@brine/common/log/secrets.ts';
import { noteActivity } from '@brine/common/process/activity.ts';
import { CAUSE_VARIABLE } from '@brine/common/protocol/cause.ts';
import { conform, decode } from '@brine/common/protocol/codec.ts';
import { jobSpec, type Return } from '@brine/common/protocol/job.ts';
import { runJob } from '../context/run-job.ts';
import { checkpoints } from '../journal/checkpoints.ts';
import { Journal } from '../journal/journal.ts';
import { jidOf } from '../journal/own-run.ts';
import { asReturn, keep } from '../journal/returns.ts';
import { MasterLink } from '../link/master-link.ts';
import { runOutsideDaemon } from './outside-daemon.ts';
import { Shutdown } from './shutdown.ts';
import { workerService, type Assignment } from './worker-service.ts';

const PROGRESS_MS = 200;

let link: MasterLink | undefined;
/** Settles when no job of this worker is waiting to take the host down. */
let shutdowns: Promise<unknown> | undefined;

/** Passes on the latest text at most every `PROGRESS_MS`. */
function progressReporter(): { report: (text: string) => void; stop: () => void } {
  let latest: string | undefined;
  const timer = setInterval(() => {
    if (latest !== undefined) void tellParent({ type: 'progress', text: masked(latest) });
    latest = undefined;
  }, PROGRESS_MS);
  return { report: (text) => (latest = text), stop: () => clearInterval(timer) };
}

async function work(job: Assignment): Promise<Return> {
  const { ticket, spec, id, grains, fromModules, environment } = job;
  const loaded = receivedConfig(job, checkMinionConfig);
  const journal = new Journal(loaded.config);
  if (loaded.config.master_type !== 'disable')
    link ??= new MasterLink({ id, role: 'call', config: loaded.config, journal: 'none', log });
  const progress = progressReporter();
  const { calls, via, secrets = [] } = conform(jobSpec, decode(spec));
  keepSecrets([...job.secrets, ...secrets]);
  const forget = noteActivity(() => [
    `job ${jidOf(ticket)}: ${calls.map(({ fun }) => fun).join()}`,
  ]);
  if (via === 'reactor') environment[CAUSE_VARIABLE] = jidOf(ticket);
  const shutdown = new Shutdown();
  const result = await runOutsideDaemon(
    { id, loaded, log, program: 'salt-minion', link, held: { grains, fromModules } },
    {
      jid: jidOf(ticket),
      progress: progress.report,
      environment,
      commandLimits: job.commandLimits,
      shutdown,
      ...checkpoints({ journal, log }, ticket),
    },
    (context) => runJob(context, calls),
  );
  progress.stop();
  forget();
  const { reboot } = shutdown;
  const kept = await keep({ journal, log }, ticket, { ...asReturn(result), reboot });
  shutdowns = Promise.all([shutdowns, shutdown.carryOut(journal, log, ticket)]).then(() => {});
  return kept;
}

/** After a fault in Brine itself, the process is not fit for another job. */
async function crash(error: unknown): Promise<never> {
  await tellParent({ type: 'log', level: 'error', text: masked(stackOf(error)) });
  process.exit(1);
}

process.title = 'brine-minion worker';
process.on('uncaughtException', (error) => void crash(error));
process.on('unhandledRejection', (error) => log.error(stackOf(error)));
void serveParent(process.title, workerService, { run: (job) => work(job).catch(crash) })
  .then(() => Promise.all([link?.close(), shutdowns]))
  .finally(() => process.exit(0));
