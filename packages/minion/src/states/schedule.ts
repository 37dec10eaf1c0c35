import { unsupported } from '@brine/common/registry/bind-arguments.ts';
import { flag, scalarText } from '@brine/common/values/schemas.ts';
import type { Context } from '../define/context.ts';
import {
  change,
  defineState,
  unchanged,
  type Plan,
  type StateDefinition,
} from '../define/define-state.ts';
import { changeSchedule, viewSchedule } from '../functions/schedule/client.ts';
import {
  addition,
  deletion,
  isEnabled,
  isJob,
  modification,
  switching,
} from '../functions/schedule/edits.ts';
import type { Edit } from '../functions/schedule/edits.ts';
import { buildItem, ITEM } from '../functions/schedule/item.ts';

const HOW = { persist: flag.default(true), offline: flag.default(false) };

const planned = (context: Context, edit: Edit, did: string, persist: boolean): Plan =>
  change(edit.changes, { would: edit.would, did }, () =>
    changeSchedule(context, edit.name, edit.value, persist),
  );

const missing = (name: string): Plan => unchanged(`Job ${name} not present in schedule`);

export const present = defineState({
  summary: "Keep a job in the minion's schedule.",
  args: { name: scalarText, ...ITEM, function: scalarText, ...HOW, test: unsupported },
  async check(args, context) {
    await buildItem(context, args.name, args);
  },
  async plan({ name, persist, offline, ...item }, context) {
    const view = await viewSchedule(context, offline);
    if (!isJob(view, name)) {
      const edit = await addition(context, view, name, item);
      return planned(context, edit, `Adding new job ${name} to schedule`, persist);
    }
    const edit = await modification(context, view, name, item);
    if (!edit) return unchanged(`Job ${name} in correct state`);
    return planned(context, edit, `Modifying job ${name} in schedule`, persist);
  },
});

export const absent = defineState({
  summary: "Keep a job out of the minion's schedule.",
  args: { name: scalarText, ...HOW, test: unsupported },
  async plan({ name, persist, offline }, context) {
    const view = await viewSchedule(context, offline);
    if (!isJob(view, name)) return missing(name);
    return planned(context, deletion(view, name), `Removed job ${name} from schedule`, persist);
  },
});

const switched = (on: boolean, done: string): StateDefinition =>
  defineState({
    summary: `Keep a scheduled job ${done.toLowerCase()}, if it is there.`,
    args: { name: scalarText, ...HOW, test: unsupported },
    async plan({ name, persist, offline }, context) {
      const view = await viewSchedule(context, offline);
      if (!isJob(view, name)) return missing(name);
      const did = `${done} job ${name} from schedule`;
      if (isEnabled(view.all.get(name)) === on) return unchanged(did);
      return planned(context, switching(view, name, on), did, persist);
    },
  });

export const enabled = switched(true, 'Enabled');
export const disabled = switched(false, 'Disabled');
