import { flag } from '@brine/common/values/schemas.ts';
import { askDaemon } from '../../client/daemon-service.ts';
import { defineFunction } from '../../define/define-function.ts';
import { answer } from './answer.ts';
import { NO_DAEMON, viewSchedule } from './client.ts';
import { isEnabled, isJob } from './edits.ts';
import { jobName } from './item.ts';

export const run_job = defineFunction({
  summary: 'Start a scheduled job now, without waiting for it to end. The daemon must be running.',
  args: {
    name: jobName,
    force: flag.default(false).describe('Start the job even if it is disabled.'),
  },
  effect: 'changes-host',
  async run({ name, force }, context) {
    const view = await viewSchedule(context);
    if (!isJob(view, name)) return answer(`Job ${name} does not exist.`, undefined, false);
    if (!force && !isEnabled(view.all.get(name))) return answer(`Job ${name} is disabled.`);
    const why = await askDaemon(context.config, 'runScheduled', name);
    if (why === null) return answer(`Scheduling Job ${name} on minion.`);
    return answer(`Failed to run job ${name} on minion: ${why ?? NO_DAEMON}.`, undefined, false);
  },
});

export const save = defineFunction({
  summary: 'Write the changes that were made with `persist=False` to `minion.d/_schedule.conf`.',
  args: {
    test: flag
      .default(false)
      .describe('Save nothing, and only say that the schedule would be saved.'),
  },
  effect: 'changes-host',
  async run({ test }, { config }) {
    if (test) return answer('Schedule would be saved.');
    await askDaemon(config, 'saveSchedule', null);
    return answer('Schedule (non-pillar items) saved.');
  },
});

export const reload = defineFunction({
  summary:
    'Have the running daemon read the schedule again, from the config files and from pillar.',
  args: {},
  effect: 'changes-host',
  async run(_, { config, pillar }) {
    if ((await askDaemon(config, 'reloadSchedule', null)) === undefined)
      return answer([`Failed to reload schedule on minion: ${NO_DAEMON}.`], undefined, false);
    const inPillar = (await pillar.refresh()).has('schedule');
    return answer(inPillar ? ['Reloaded schedule from pillar on minion.'] : []);
  },
});
