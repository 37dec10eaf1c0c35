import { BrineError } from '@brine/common/errors/error.ts';
import type { Answer } from '@brine/common/protocol/service.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { askDaemon } from '../../client/daemon-service.ts';
import type { SchedulerService } from '../../client/schedule-service.ts';
import type { Context } from '../../define/context.ts';
import { jobsIn } from '../../pillar/schedule.ts';
import { LocalSchedule } from './local-schedule.ts';

export const NO_DAEMON = 'brine-minion is not running';

export type View = Answer<SchedulerService, 'viewSchedule'> & {
  /** The jobs of the config and of pillar. The config wins where both have a name. */
  readonly all: Dict;
};

/** The daemon's schedule, or if no daemon runs, the schedule that it would load. */
export async function viewSchedule({ config, pillar }: Context, offline = false): Promise<View> {
  let view = await askDaemon(config, 'viewSchedule', null);
  if (!view) {
    const local = new LocalSchedule(config);
    const given = offline ? new Dict() : jobsIn(await pillar.current());
    view = { local: local.jobs(), pillar: given, saved: local.savedNames() };
  }
  return { ...view, all: new Dict([...view.pillar, ...view.local]) };
}

/** Sets a job or a setting, or with null removes it. */
export async function changeSchedule(
  { config }: Context,
  name: string,
  value: Value,
  persist: boolean,
): Promise<void> {
  if ((await askDaemon(config, 'changeSchedule', { name, value, persist })) !== undefined) return;
  if (!persist) throw new BrineError(`${NO_DAEMON}, so a change that is not saved would be lost`);
  await new LocalSchedule(config).change(name, value, true);
}
