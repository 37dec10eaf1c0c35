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
import { buildItem, checkJob, ITEM } from './item.ts';
import { timeFormat } from './show.ts';

const HOW = {
  test: flag.default(false),
  persist: flag.default(true),
  offline: flag.default(false),
};
const name = scalarText;

/** Declares a function that makes one edit. `plan` returns a comment if there is nothing to do. */
function editing<P extends Parameters>(
  summary: string,
  args: P,
  plan: (args: Arguments<P>, view: View, context: Context) => Edit | Promise<Edit | string>,
): FunctionDefinition {
  return defineFunction({
    summary,
    args: { ...args, ...HOW },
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

export const add = editing('Add a job to the schedule.', { name, ...ITEM }, (args, view, context) =>
  addition(context, view, args.name, args),
);

export const modify = editing(
  'Replace a job of the schedule. Only its function carries over.',
  { name, ...ITEM },
  async (args, view, context) =>
    (await modification(context, view, args.name, args)) ?? `Job ${args.name} in correct state`,
);

const remove = editing('Remove a job from the schedule.', { name }, (args, view) =>
  deletion(view, args.name),
);
export { remove as delete };

export const enable_job = editing('Let a scheduled job run.', { name }, (args, view) =>
  switching(view, args.name, true),
);

export const disable_job = editing('Keep a scheduled job from running.', { name }, (args, view) =>
  switching(view, args.name, false),
);

const switchingAll = (value: boolean, done: string) => (): Edit => ({
  name: 'enabled',
  value,
  changes: dict({ schedule: done.toLowerCase() }),
  would: `Schedule would be ${done.toLowerCase()}.`,
  did: `${done} schedule on minion.`,
});

export const enable = editing('Undo `schedule.disable`.', {}, switchingAll(true, 'Enabled'));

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
  'Leave out the run of a job that is due at a time.',
  { name, current_time: scalarText, time_fmt: timeFormat },
  (args, view, context) =>
    exception(context, view, args, ['skip', 'skipped', 'Added Skip'], {
      skip_explicit: args.current_time,
    }),
);

export const postpone_job = editing(
  'Move the run of a job that is due at a time to another.',
  { name, current_time: scalarText, new_time: scalarText, time_fmt: timeFormat },
  (args, view, context) =>
    exception(context, view, args, ['postpone', 'postponed', 'Postponed'], {
      skip_explicit: args.current_time,
      run_explicit: args.new_time,
    }),
);

export const purge = defineFunction({
  summary: 'Remove every job from the schedule, but for those of pillar.',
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
  summary: 'The job that `schedule.add` would make of these arguments.',
  args: { name, ...ITEM },
  effect: 'pure',
  run: (args, context) => orRefusal(() => buildItem(context, args.name, args)),
});
