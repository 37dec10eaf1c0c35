import * as z from 'zod';
import { strftime } from '@brine/common/template/salt/date-filters.ts';
import { str } from '@brine/common/values/repr.ts';
import { flag, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { dumpYaml } from '@brine/common/yaml/dump.ts';
import { askDaemon } from '../../client/daemon-service.ts';
import { defineFunction } from '../../define/define-function.ts';
import { answer } from './answer.ts';
import { NO_DAEMON, viewSchedule } from './client.ts';
import { isEnabled, isJob } from './edits.ts';
import { jobName, listed } from './item.ts';

export const timeFormat = scalarText
  .default('%Y-%m-%dT%H:%M:%S')
  .describe('The `strftime` format of the times in the answer.');

const shown = (time: number | undefined, format: string): string | undefined =>
  time === undefined ? undefined : strftime(time / 1000, format);

export const list = defineFunction({
  summary: "Return the minion's scheduled jobs, from its config and its pillar.",
  args: {
    show_all: flag
      .default(false)
      .describe('Also list the jobs whose names start with two underscores.'),
    show_disabled: flag.default(true).describe('Include the jobs that are disabled.'),
    where: z
      .enum(['opts', 'pillar'])
      .optional()
      .describe('List only the jobs of the config files (`opts`), or only those of pillar.'),
    return_yaml: flag
      .default(true)
      .describe(
        'Return YAML text, in which `saved` says whether a config file holds the job. With False, return a mapping.',
      ),
    offline: flag
      .default(false)
      .describe('List only the jobs of the config files, so that no master is needed.'),
  },
  effect: 'reads-host',
  async run({ show_all, show_disabled, where, return_yaml, offline }, context) {
    const view = await viewSchedule(context, offline);
    const source = where === 'pillar' ? view.pillar : where || offline ? view.local : view.all;
    const schedule = new Dict();
    for (const [key, value] of source) {
      const name = str(key);
      if (!isJob(view, name)) schedule.set(name, value);
      else if ((show_all || !name.startsWith('__')) && (show_disabled || isEnabled(value))) {
        const job = listed(name, value);
        if (return_yaml && job instanceof Dict)
          job.set('saved', where !== 'pillar' && view.saved.includes(name));
        schedule.set(name, job);
      }
    }
    return return_yaml ? dumpYaml(dict({ schedule }), { flowStyle: false }) : schedule;
  },
});

export const is_enabled = defineFunction({
  summary: 'Return whether the schedule as a whole is enabled.',
  args: {
    name: scalarText
      .optional()
      .describe(
        'Return the definition of this job instead, which has the key `enabled`. For an unknown job it is an empty mapping.',
      ),
  },
  effect: 'reads-host',
  async run({ name }, context) {
    const { all } = await viewSchedule(context);
    return name ? (listed(name, all.get(name) ?? null) ?? new Dict()) : isEnabled(all);
  },
});

export const show_next_fire_time = defineFunction({
  summary:
    'Return when a scheduled job runs next, in local time and including its random delay. The daemon must be running.',
  args: { name: jobName, time_fmt: timeFormat },
  effect: 'reads-host',
  async run({ name, time_fmt }, { config }) {
    const status = await askDaemon(config, 'scheduledStatus', name);
    const fault = status ? status.fault : NO_DAEMON;
    if (fault !== undefined) return answer(`Job ${name} will not run: ${fault}.`, undefined, false);
    return dict({ result: true, next_fire_time: shown(status?.next, time_fmt) ?? null });
  },
});

export const job_status = defineFunction({
  summary:
    "Return a scheduled job's definition, with the times of its last and next run, and the reason if it was skipped or cannot run.",
  args: { name: jobName, time_fmt: timeFormat },
  effect: 'reads-host',
  async run({ name, time_fmt }, context) {
    const job = (await viewSchedule(context)).all.get(name);
    if (job === undefined) return new Dict();
    const { next, lastRun, skipped, fault } =
      (await askDaemon(context.config, 'scheduledStatus', name)) ?? {};
    const status = dict({
      _next_fire_time: shown(next, time_fmt) ?? null,
      _last_run: shown(lastRun, time_fmt),
      _skipped: skipped && true,
      _skip_reason: skipped?.reason,
      _skipped_time: shown(skipped?.at, time_fmt),
      _error: fault,
    });
    return new Dict([['name', name], ...(job instanceof Dict ? job : []), ...status]);
  },
});
