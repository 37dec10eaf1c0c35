import { Limiter } from '@brine/common/async/limiter.ts';
import type { Loaded } from '@brine/common/config/load.ts';
import type { MinionConfig } from '@brine/common/config/minion.ts';
import { isJobLeftToSalt } from '@brine/common/daemon/beside-salt.ts';
import { messageOf } from '@brine/common/errors/error.ts';
import { warnOnce, type Log } from '@brine/common/log/log.ts';
import type { Handlers } from '@brine/common/protocol/service.ts';
import type { Timetable } from '@brine/common/schedule/timetable.ts';
import { equals } from '@brine/common/values/compare.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { SchedulerService } from '../client/schedule-service.ts';
import type { Grains } from '../define/grains.ts';
import { LocalSchedule } from '../functions/schedule/local-schedule.ts';
import { keepPart, keptPart, schedulePart } from '../functions/schedule/pillar-part.ts';
import type { Jobs } from '../jobs/jobs.ts';
import { steadyClock } from '../link/steady-clock.ts';
import { jobsIn, whensOf } from '../pillar/schedule.ts';

export interface SchedulerSetup {
  readonly loaded: Loaded<MinionConfig>;
  readonly grains: Grains;
  readonly jobs: Jobs;
  readonly log: Log;
}

/** A daemon's schedule, from its config and its pillar. Without one, it loads and does nothing. */
export class Scheduler {
  readonly #local: LocalSchedule;
  #pillar = new Dict();
  readonly #saves = new Limiter(1);
  #timetable: Timetable | undefined;
  #faults: ReadonlyMap<string, string> = new Map();
  #phase: 'waiting' | 'started' | 'stopped' = 'waiting';

  constructor(private readonly setup: SchedulerSetup) {
    const { config, raw } = setup.loaded;
    this.#local = new LocalSchedule(config, raw);
    try {
      this.#pillar = keptPart(config);
    } catch (error) {
      setup.log.error(`the schedule of pillar must wait for the master: ${messageOf(error)}`);
    }
  }

  async start(): Promise<void> {
    if (this.#phase !== 'waiting') return;
    this.#phase = 'started';
    await this.#apply();
  }

  stop(): void {
    this.#phase = 'stopped';
    this.#timetable?.stop();
  }

  /** Takes a pillar that was compiled without fault. */
  async follow(pillar: Dict): Promise<void> {
    const { loaded, log } = this.setup;
    const part = schedulePart(pillar);
    if (!equals(part, this.#pillar)) {
      this.#pillar = part;
      if (part.has('schedule') && !(part.get('schedule') instanceof Dict))
        log.warn("pillar's schedule is not run: expected a mapping of jobs by name");
      this.#saves
        .run(() => keepPart(loaded.config, part))
        .catch((error) => log.error(`the schedule of pillar cannot be kept: ${messageOf(error)}`));
    }
    // New grains, which may have other `whens`, bring a new pillar too.
    await Promise.all([this.#apply(), this.#saves.turn()]);
  }

  #whole(): Dict {
    return new Dict([...jobsIn(this.#pillar), ...this.#local.resolvedJobs()]);
  }

  async #apply(): Promise<null> {
    const { loaded, grains, jobs, log } = this.setup;
    for (const line of this.#local.overruled()) warnOnce(log, line);
    if (!this.#timetable && this.#whole().size === 0) return null;
    const { readSchedule } = await import('@brine/common/schedule/read-schedule.ts');
    const { Timetable } = await import('@brine/common/schedule/timetable.ts');
    const held = await grains.current();
    if (this.#phase !== 'started') return null;
    const schedule = readSchedule(this.#whole(), whensOf(this.#pillar, held), log);
    this.#faults = schedule.faults;
    this.#timetable ??= new Timetable({
      log,
      steadyClock,
      isLeftToSalt: (name) => {
        const job = { schedule: this.#whole(), name, fromPillar: !this.#local.jobs().has(name) };
        return !this.#local.isUnsaved(name) && isJobLeftToSalt('minion', loaded, job, log);
      },
      running: ({ call }) => jobs.countRunning(call.schedule),
      start({ call, reports, returnTo }) {
        const names = [...(returnTo?.names ?? []), ...loaded.config.schedule_returner];
        void jobs.startOwn(call, reports, names.length > 0 ? { ...returnTo, names } : undefined);
      },
    });
    this.#timetable.set(schedule.jobs);
    return null;
  }

  readonly handlers: Handlers<SchedulerService, unknown> = {
    viewSchedule: () => ({
      local: this.#local.jobs(),
      pillar: jobsIn(this.#pillar),
      saved: this.#local.savedNames(),
    }),
    changeSchedule: ({ name, value, persist }) =>
      this.#local.change(name, value, persist).then(() => this.#apply()),
    saveSchedule: () => this.#local.save().then(() => this.#apply()),
    reloadSchedule: () => {
      this.#local.reload();
      return this.#apply();
    },
    runScheduled: async (name) => {
      await this.start();
      const fault = this.#faults.get(name);
      return fault ?? (this.#timetable?.runNow(name) ? null : 'it has reached its maxrunning');
    },
    scheduledStatus: async (name) => {
      await this.start();
      return { ...this.#timetable?.status(name), fault: this.#faults.get(name) };
    },
  };
}
