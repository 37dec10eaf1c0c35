import { constants } from 'node:os';
import { matchesGlob } from '@brine/common/text/glob.ts';
import { str } from '@brine/common/values/repr.ts';
import { scalarText, whole } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { askDaemon } from '../../client/daemon-service.ts';
import type { Context } from '../../define/context.ts';
import { defineFunction, type FunctionDefinition } from '../../define/define-function.ts';

const { SIGTERM, SIGKILL } = constants.signals;
export const jid = scalarText
  .refine((text) => /^\d{20}$/.test(text), 'a jid is 20 digits')
  .describe('The id of the job, 20 digits, as `saltutil.running` shows it.');

export async function otherJobs(context: Context): Promise<Dict[]> {
  const jobs = (await askDaemon(context.config, 'running', null)) ?? [];
  return jobs.filter((job) => job.get('jid') !== context.jid);
}

async function send({ config }: Context, job: string, signal: number): Promise<string> {
  const pid = await askDaemon(config, 'signal', { jid: job, signal });
  if (pid === 'cancelled') return `Job ${job} was waiting for a worker, and is cancelled`;
  return pid ? `Signal ${signal} sent to job ${job} at pid ${pid}` : '';
}

export const running = defineFunction({
  summary: "Return a list of the other jobs that this minion's daemon is running.",
  args: {},
  effect: 'reads-host',
  urgent: true,
  run: (_, context) => otherJobs(context),
});

export const is_running = defineFunction({
  summary: 'Return a list of the running jobs of some function.',
  args: { fun: scalarText.describe("The function's name or a glob, such as `state.*`.") },
  effect: 'reads-host',
  urgent: true,
  run: async ({ fun }, context) =>
    (await otherJobs(context)).filter((job) => matchesGlob(fun, str(job.get('fun') ?? ''))),
});

export const find_job = defineFunction({
  summary: 'Return the details of a running job, or an empty mapping if it is not running.',
  args: { jid },
  effect: 'reads-host',
  urgent: true,
  run: async (args, context) =>
    (await otherJobs(context)).find((job) => job.get('jid') === args.jid) ?? new Dict(),
});

export const signal_job = defineFunction({
  summary:
    'Send a signal to a job and to every process that it started. It returns a message, or empty text if the job is not running.',
  args: {
    jid,
    sig: whole
      .refine((n) => n > 0 && n <= 64, 'expected the number of a signal')
      .describe('The number of the signal, such as 15 for SIGTERM.'),
  },
  effect: 'changes-host',
  urgent: true,
  run: (args, context) => send(context, args.jid, args.sig),
});

const signalOne = (signal: number, name: string): FunctionDefinition =>
  defineFunction({
    summary: `Send ${name} to a job and to every process that it started. A job that has not yet started is cancelled.`,
    args: { jid },
    effect: 'changes-host',
    urgent: true,
    run: (args, context) => send(context, args.jid, signal),
  });

const signalAll = (signal: number, name: string): FunctionDefinition =>
  defineFunction({
    summary: `Send ${name} to every other job on this minion, and return a message for each.`,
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
