import { basename } from 'node:path';
import { BrineError } from '@brine/common/errors/error.ts';
import { str } from '@brine/common/values/repr.ts';
import { oneOrMany, scalarText, whole } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { defineFunction } from '../../define/define-function.ts';
import { ANY_STATE, pauseFolder, pausesOf } from '../../engine/run/pauses.ts';
import { holderOf } from '../../engine/run/run-lock.ts';
import { walk } from '../../host/files/folders.ts';
import { jid, otherJobs } from '../saltutil/jobs.ts';

const state_id = scalarText
  .default(ANY_STATE)
  .describe('The ID of the state before which to stop. By default, the next state.');

/** The jids of the jobs that are running. What was asked of any other job is forgotten. */
async function runningJids(context: Context): Promise<Set<string>> {
  // Listed first, or the pause of a job that starts meanwhile would be taken for an old one.
  const asked = Array.from(walk(pauseFolder(context), 1), ({ path }) => basename(path));
  const jobs = (await otherJobs(context)).map((job) => str(job.get('jid') ?? ''));
  const running = new Set([...jobs, holderOf(context)?.jid ?? [], context.jid].flat());
  for (const old of asked.filter((name) => /^\d+$/.test(name) && !running.has(name)))
    await pausesOf(context, old).replace(new Dict());
  return running;
}

async function instruct(context: Context, job: string, id: string, what: Dict): Promise<null> {
  if (!(await runningJids(context)).has(job))
    throw new BrineError(
      `the job ${job} is not running here; saltutil.running lists those that are`,
    );
  await pausesOf(context, job).update((all) => all.set(id, what));
  return null;
}

const MUST_RUN = 'It fails if the job is not running on the minion. Salt says nothing then.';

export const pause = defineFunction({
  summary:
    'Make a state run wait before a state, until `state.resume`. The state that is at work goes on to its end.',
  args: {
    jid,
    state_id,
    duration: whole
      .refine((seconds) => seconds >= 0, 'expected 0 or more')
      .optional()
      .describe(
        'Go on after this many seconds of waiting. Without it, or with 0, there is no limit.',
      ),
  },
  differences: [
    MUST_RUN,
    'A pause with a `duration` happens once. Without a `state_id`, Salt repeats it before every state.',
  ],
  effect: 'changes-host',
  urgent: true,
  run: (args, context) =>
    instruct(context, args.jid, args.state_id, dict({ duration: args.duration || undefined })),
});

export const soft_kill = defineFunction({
  summary:
    'End a state run before a state, even if the run is paused. The state that is at work goes on to its end.',
  args: { jid, state_id },
  differences: [
    MUST_RUN,
    'The states that were not run are reported as failed. Salt leaves them out, and reports success.',
  ],
  effect: 'changes-host',
  urgent: true,
  run: (args, context) => instruct(context, args.jid, args.state_id, dict({ kill: true })),
});

export const resume = defineFunction({
  summary: 'Take back a `state.pause`, or a `state.soft_kill` that has not yet taken effect.',
  args: {
    jid,
    state_id: state_id.describe('The ID of the state whose pause to lift. By default, all are.'),
  },
  effect: 'changes-host',
  urgent: true,
  async run(args, context) {
    const pauses = pausesOf(context, args.jid);
    if (args.state_id === ANY_STATE) await pauses.replace(new Dict());
    else await pauses.update((all) => all.delete(args.state_id));
    return null;
  },
});

export const get_pauses = defineFunction({
  summary: 'Return the pauses that are set for running jobs, by jid and state ID.',
  args: { jid: oneOrMany(jid).optional().describe('Show only these jobs.') },
  effect: 'reads-host',
  urgent: true,
  async run(args, context) {
    const found = new Dict();
    for (const job of await runningJids(context)) {
      const pauses = job && (args.jid?.includes(job) ?? true) && pausesOf(context, job).read();
      if (pauses && pauses.size > 0) found.set(job, pauses);
    }
    return found;
  },
});
