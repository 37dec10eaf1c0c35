// Plans of edits to the schedule, shared by the `schedule` functions and states.
import { BrineError } from '@brine/common/errors/error.ts';
import { SETTINGS } from '@brine/common/schedule/keys.ts';
import { equals } from '@brine/common/values/compare.ts';
import { flag, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import type { View } from './client.ts';
import { buildItem, listed, type ItemArguments } from './item.ts';

/** The new value of one job or setting. Null removes it. */
export interface Edit {
  readonly name: string;
  readonly value: Value;
  readonly changes: Dict;
  readonly would: string;
  readonly did: string;
}

export const isJob = (view: View, name: string): boolean =>
  view.all.has(name) && !SETTINGS.includes(name);

export const isEnabled = (job: Value | undefined): boolean =>
  job instanceof Dict && flag.safeParse(job.get('enabled') ?? true).data === true;

/** A copy of a job of the config. Throws if the job is missing or comes from pillar. */
export function localJob(view: View, name: string, verb: string): Dict {
  if (!isJob(view, name)) throw new BrineError(`Job ${name} does not exist.`);
  const job = view.local.get(name);
  if (job === undefined)
    throw new BrineError(`Failed to ${verb} job ${name}: it is set in pillar.`);
  return job instanceof Dict ? new Dict(job) : new Dict();
}

const edit = (name: string, value: Value, outcome: Value, would: string, did: string): Edit => ({
  name,
  value,
  changes: new Dict([[name, outcome]]),
  would: `Job: ${name} would be ${would} schedule.`,
  did,
});

export async function addition(
  context: Context,
  view: View,
  name: string,
  args: ItemArguments,
): Promise<Edit> {
  if (name === '') throw new BrineError('Job name is required.');
  if (SETTINGS.includes(name)) throw new BrineError(`${name} is a setting, and cannot name a job.`);
  if (view.all.has(name)) throw new BrineError(`Job ${name} already exists in schedule.`);
  const item = await buildItem(context, name, args);
  return edit(name, item, 'added', 'added to', `Added job: ${name} to schedule.`);
}

/** Replaces a job, keeping only its function. Undefined if nothing would change. */
export async function modification(
  context: Context,
  view: View,
  name: string,
  args: ItemArguments,
): Promise<Edit | undefined> {
  if (!isJob(view, name)) throw new BrineError(`Job ${name} does not exist in schedule.`);
  const old = listed(name, view.all.get(name) ?? null);
  const before = old instanceof Dict ? old : new Dict();
  const fun = args.function ?? scalarText.safeParse(before.get('function')).data;
  const item = await buildItem(context, name, { ...args, function: fun });
  const implied = dict({ maxrunning: 1, jid_include: true });
  if (equals(item, new Dict([...implied, ...before]))) return undefined;
  localJob(view, name, 'modify');
  const did = `Modified job: ${name} in schedule.`;
  return edit(name, item, dict({ old, new: item }), 'modified in', did);
}

export function deletion(view: View, name: string): Edit {
  localJob(view, name, 'delete');
  return edit(name, null, 'removed', 'deleted from', `Deleted Job ${name} from schedule.`);
}

export function switching(view: View, name: string, on: boolean): Edit {
  const [verb, done] = on ? ['enable', 'Enabled'] : ['disable', 'Disabled'];
  const job = localJob(view, name, verb).set('enabled', on);
  return edit(name, job, `${verb}d`, `${verb}d in`, `${done} Job ${name} in schedule.`);
}
