import type { Arguments, Parameters } from '@brine/common/registry/bind-arguments.ts';
import { str } from '@brine/common/values/repr.ts';
import { flag, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { defineFunction, type FunctionDefinition } from '../../define/define-function.ts';
import { answer, orRefusal } from './answer.ts';
import { changeSchedule, viewSchedule, type View } from './client.ts';
import { addition, deletion, isJob, localJob, modification } from './edits.ts';
import { switching, type Edit } from './edits.ts';
import { buildItem, checkJob, ITEM, jobName as name, SAVING } from './item.ts';
import { timeFormat } from './show.ts';

const HOW = {
  test: flag.default(false).describe('Change nothing, and say what would change.'),
  ...SAVING,
};
const newName = scalarText.describe('A name for the job, such as `backup`.');
const dueTime = scalarText.describe(
  'The date and time at which the run is due, such as `2030-12-25T03:00:00`.',
);
const givenFormat = timeFormat.describe('The `strptime` format of the times that are given.');

const SAVED_AT_ONCE =
  'The change is saved at once, unless `persist=False`. Salt does not save it at once.';

/** Declares a function that makes one edit. `plan` returns a comment if there is nothing to do. */
function editing<P extends Parameters>(
  summary: string,
  args: P,
  plan: (args: Arguments<P>, view: View, context: Context) => Edit | Promise<Edit | string>,
  differences?: readonly string[],
): FunctionDefinition {
  return defineFunction({
    summary,
    args: { ...args, ...HOW },
    differences,
    effect: 'changes-host',
    run(given, context) {
      const { test, persist, offline }: Arguments<typeof HOW> = given;
      return orRefusal(async () => {
        const edit = await plan(given, await viewSchedule(context, offline), context);
        if (typeof edit === 'string') return answer(edit, new Dict());
        // A dry run shows only the changes that have an old and a new value.
        const detailed = [...edit.changes].filter(([, outcome]) => outcome instanceof Dict);
        if (test) return answer(edit.would, new Dict(detailed));
        await changeSchedule(context, edit.name, edit.value, persist);
        return answer(edit.did, edit.changes);
      }, new Dict());
    },
  });
}

export const add = editing(
  'Add a job to the schedule.',
  { name: newName, ...ITEM },
  (args, view, context) => addition(context, view, args.name, args),
  [
    'An invalid job is refused, with the reason. Salt mostly accepts it, and then logs an error every second.',
  ],
);

export const modify = editing(
  'Replace the definition of a job. It keeps its function unless one is given, and loses every other key that is not given again.',
  { name, ...ITEM },
  async (args, view, context) =>
    (await modification(context, view, args.name, args)) ?? `Job ${args.name} in correct state`,
);

const remove = editing('Remove a job from the schedule.', { name }, (args, view) =>
  deletion(view, args.name),
);
export { remove as delete };

export const enable_job = editing('Let a disabled job run again.', { name }, (args, view) =>
  switching(view, args.name, true),
);

export const disable_job = editing(
  'Keep a job from running, but leave it in the schedule.',
  { name },
  (args, view) => switching(view, args.name, false),
);

const switchingAll = (value: boolean, done: string) => (): Edit => ({
  name: 'enabled',
  value,
  changes: dict({ schedule: done.toLowerCase() }),
  would: `Schedule would be ${done.toLowerCase()}.`,
  did: `${done} schedule on minion.`,
});

export const enable = editing(
  'Let the schedule run again after `schedule.disable`. Jobs that were disabled one by one stay disabled.',
  {},
  switchingAll(true, 'Enabled'),
);

export const disable = editing(
  'Keep all scheduled jobs from running.',
  {},
  switchingAll(false, 'Disabled'),
);

/** Adds a time to a job's `skip_explicit` or `run_explicit`, for each of those that is given. */
async function exception(
  context: Context,
  view: View,
  args: { readonly name: string; readonly time_fmt: string },
  [verb, would, did]: readonly [string, string, string],
  times: Readonly<Record<string, string>>,
): Promise<Edit> {
  const job = localJob(view, args.name, verb);
  for (const [key, time] of Object.entries(times)) {
    const earlier: Value[] = [job.get(key) ?? []].flat();
    job.set(key, [...earlier, dict({ time, time_fmt: args.time_fmt })]);
  }
  await checkJob(context, args.name, job);
  return {
    name: args.name,
    value: job,
    changes: new Dict(),
    would: `Job: ${args.name} would be ${would} in schedule.`,
    did: `${did} Job ${args.name} in schedule.`,
  };
}

export const skip_job = editing(
  'Skip one future run of a job.',
  { name, current_time: dueTime, time_fmt: givenFormat },
  (args, view, context) =>
    exception(context, view, args, ['skip', 'skipped', 'Added Skip'], {
      skip_explicit: args.current_time,
    }),
  [SAVED_AT_ONCE],
);

export const postpone_job = editing(
  'Move one future run of a job to another time.',
  {
    name,
    current_time: dueTime,
    new_time: scalarText.describe('The date and time at which to run instead.'),
    time_fmt: givenFormat,
  },
  (args, view, context) =>
    exception(context, view, args, ['postpone', 'postponed', 'Postponed'], {
      skip_explicit: args.current_time,
      run_explicit: args.new_time,
    }),
  [SAVED_AT_ONCE],
);

export const purge = defineFunction({
  summary:
    'Remove all jobs from the schedule, except those that pillar sets and those whose names start with two underscores.',
  args: HOW,
  effect: 'changes-host',
  async run({ test, persist, offline }, context) {
    const view = await viewSchedule(context, offline);
    const names = Array.from(view.all.keys(), str).filter(
      (job) => isJob(view, job) && !job.startsWith('__'),
    );
    const comments: string[] = [];
    const changes = new Dict();
    for (const job of names) {
      if (!view.local.has(job)) comments.push(`Failed to delete job ${job} from schedule.`);
      else if (test) comments.push(deletion(view, job).would);
      else {
        await changeSchedule(context, job, null, persist);
        comments.push(`Deleted job: ${job} from schedule.`);
        changes.set(job, 'removed');
      }
    }
    return answer(comments, changes);
  },
});

export const build_schedule_item = defineFunction({
  summary:
    'Return the definition that `schedule.add` would make of these arguments, and change nothing.',
  args: { name: newName, ...ITEM },
  effect: 'pure',
  run: (args, context) => orRefusal(() => buildItem(context, args.name, args)),
});
