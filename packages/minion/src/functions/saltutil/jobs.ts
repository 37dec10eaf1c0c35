import { constants } from 'node:os';
import { matchesGlob } from '@brine/common/text/glob.ts';
import { str } from '@brine/common/values/repr.ts';
import { scalarText, whole } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { askDaemon } from '../../client/daemon-service.ts';
import type { Context } from '../../define/context.ts';
import { defineFunction, type FunctionDefinition } from '../../define/define-function.ts';

const { SIGTERM, SIGKILL } = constants.signals;
const jid = scalarText.refine((text) => /^\d{20}$/.test(text), 'a jid is 20 digits');

async function otherJobs(context: Context): Promise<Dict[]> {
  const jobs = (await askDaemon(context.config, 'running', null)) ?? [];
  return jobs.filter((job) => job.get('jid') !== context.jid);
}

async function send({ config }: Context, job: string, signal: number): Promise<string> {
  const pid = await askDaemon(config, 'signal', { jid: job, signal });
  if (pid === 'cancelled') return `Job ${job} was waiting for a worker, and is cancelled`;
  return pid ? `Signal ${signal} sent to job ${job} at pid ${pid}` : '';
}

export const running = defineFunction({
  summary: "The jobs that this minion's daemon is running.",
  args: {},
  effect: 'reads-host',
  urgent: true,
  run: (_, context) => otherJobs(context),
});

export const is_running = defineFunction({
  summary: 'The running jobs whose function matches a glob.',
  args: { fun: scalarText },
  effect: 'reads-host',
  urgent: true,
  run: async ({ fun }, context) =>
    (await otherJobs(context)).filter((job) => matchesGlob(fun, str(job.get('fun') ?? ''))),
});

export const find_job = defineFunction({
  summary: 'A running job, or an empty mapping.',
  args: { jid },
  effect: 'reads-host',
  urgent: true,
  run: async (args, context) =>
    (await otherJobs(context)).find((job) => job.get('jid') === args.jid) ?? new Dict(),
});

export const signal_job = defineFunction({
  summary: 'Send a signal to a job and to every process that it started.',
  args: { jid, sig: whole.refine((n) => n > 0 && n <= 64, 'expected the number of a signal') },
  effect: 'changes-host',
  urgent: true,
  run: (args, context) => send(context, args.jid, args.sig),
});

const signalOne = (signal: number, name: string): FunctionDefinition =>
  defineFunction({
    summary: `Send ${name} to a job and to every process that it started.`,
    args: { jid },
    effect: 'changes-host',
    urgent: true,
    run: (args, context) => send(context, args.jid, signal),
  });

const signalAll = (signal: number, name: string): FunctionDefinition =>
  defineFunction({
    summary: `Send ${name} to every running job.`,
    args: {},
    effect: 'changes-host',
    urgent: true,
    async run(_, context) {
      const sent: string[] = [];
      // Newest first, or a queued job would start as soon as a running one is killed.
      for (const job of (await otherJobs(context)).toReversed())
        sent.unshift(await send(context, str(job.get('jid') ?? ''), signal));
      return sent;
    },
  });

export const term_job = signalOne(SIGTERM, 'SIGTERM');
export const kill_job = signalOne(SIGKILL, 'SIGKILL');
export const term_all_jobs = signalAll(SIGTERM, 'SIGTERM');
export const kill_all_jobs = signalAll(SIGKILL, 'SIGKILL');
