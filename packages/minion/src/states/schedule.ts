import { unsupported } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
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
import { buildItem, ITEM, jobName, SAVING } from '../functions/schedule/item.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Jobs that a minion runs by itself at set times.',
  example: `
highstate:
  schedule.present:
    - function: state.apply
    - minutes: 30
    - splay: 120`,
  guide: 'schedules.md',
  differences: [
    'A dry run that finds something to change has the result None, and shows the changes. In Salt it has the result True, mostly without changes.',
  ],
};

const planned = (context: Context, edit: Edit, did: string, persist: boolean): Plan =>
  change(edit.changes, { would: edit.would, did }, () =>
    changeSchedule(context, edit.name, edit.value, persist),
  );

const missing = (name: string): Plan => unchanged(`Job ${name} not present in schedule`);

export const present = defineState({
  summary:
    "Keep a job in the minion's schedule, with exactly these settings. It cannot change a job that pillar sets.",
  args: {
    name: jobName,
    ...ITEM,
    function: scalarText.describe('The function to run, such as `state.apply`.'),
    ...SAVING,
    test: unsupported,
  },
  callsLater: (declaration) =>
    [declaration.get('function')].filter((fun) => typeof fun === 'string'),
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
  summary: "Keep a job out of the minion's schedule. It fails for a job that pillar sets.",
  args: { name: jobName, ...SAVING, test: unsupported },
  async plan({ name, persist, offline }, context) {
    const view = await viewSchedule(context, offline);
    if (!isJob(view, name)) return missing(name);
    return planned(context, deletion(view, name), `Removed job ${name} from schedule`, persist);
  },
});

const switched = (on: boolean, done: string): StateDefinition =>
  defineState({
    summary: `Keep a scheduled job ${done.toLowerCase()}. If there is no such job, it succeeds and changes nothing.`,
    args: { name: jobName, ...SAVING, test: unsupported },
    differences: ['It reports the change that it makes. Salt never reports one.'],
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
