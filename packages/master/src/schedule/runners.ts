import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { Loaded } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { isJobLeftToSalt } from '@brine/common/daemon/beside-salt.ts';
import { messageOf } from '@brine/common/errors/error.ts';
import { tryLock, type Release } from '@brine/common/files/lock.ts';
import { readSchedule } from '@brine/common/schedule/read-schedule.ts';
import type { ScheduledJob } from '@brine/common/schedule/scheduled-job.ts';
import { Timetable } from '@brine/common/schedule/timetable.ts';
import { Dict } from '@brine/common/values/value.ts';
import { SCHEDULE } from '../access/principal.ts';
import type { ClusterParts } from '../cluster/cluster.ts';
import { launchRunner } from '../operations/launch-runner.ts';
import type { Returners } from '../returners/returners.ts';
import { noteRunning, takeTurn, turnsOfOthers, type Turn } from './queries.ts';

/** Runs of two masters that are due this close together are the same run. */
const sameRunMs = ({ timing: { everyMs } }: ScheduledJob): number =>
  everyMs === undefined ? 2000 : everyMs * 0.9;

/** One of a job's `maxrunning` locks, if any is free. A run keeps its own through a restart. */
async function freeLock(
  dataDir: string,
  { call, maxRunning }: ScheduledJob,
): Promise<Release | undefined> {
  const name = createHash('sha256').update(call.schedule).digest('hex');
  for (let n = 0; n < maxRunning; n += 1) {
    const lock = await tryLock(join(dataDir, 'schedule', `${name}.${n}.lock`));
    if (lock) return lock;
  }
  return undefined;
}

/** Starts the runners of the master's `schedule`. Of several masters, the first to claim a run has it. */
export function scheduleRunners(
  parts: ClusterParts & { readonly loaded: Loaded<MasterConfig> },
  returners: Returners | undefined,
): Timetable {
  const { config, cluster, store, log } = parts;
  const counts = new Map<string, number>();
  const running = ({ call }: ScheduledJob): number => counts.get(call.schedule) ?? 0;
  const turnAt = (job: ScheduledJob, due: number): Turn => ({
    name: job.call.schedule,
    master: cluster.id,
    due,
    running: running(job),
  });

  function claim(job: ScheduledJob, turn: Turn): Promise<boolean> {
    return store.write(async (db) => {
      const others = await turnsOfOthers(db, turn);
      if (others.some(({ due }) => Math.abs(turn.due - due) < sameRunMs(job))) return false;
      const living = await cluster.living(db);
      const busy = others.filter(({ master }) => living.includes(master));
      if (busy.reduce((sum, other) => sum + other.running, turn.running) > job.maxRunning)
        return false;
      await takeTurn(db, turn, living);
      return true;
    });
  }

  async function run(job: ScheduledJob, due: number): Promise<void> {
    const { schedule, fun, args, kwargs } = job.call;
    counts.set(schedule, running(job) + 1);
    let lock: Release | undefined;
    try {
      lock = await freeLock(config.data_dir, job);
      if (!lock) return;
      if (cluster.shared && !(await claim(job, turnAt(job, due)))) return;
      const outcome = await launchRunner(parts, {
        call: { fun, args, kwargs },
        principal: SCHEDULE,
        lock: lock.descriptor,
      });
      await returners?.takeScheduled(job, outcome);
      const { jid, value, retcode } = outcome;
      const why = typeof value === 'string' ? value : `retcode ${retcode}`;
      if (retcode !== 0) log.warn(`the scheduled job ${schedule} (${jid}) failed: ${why}`);
    } finally {
      lock?.();
      counts.set(schedule, running(job) - 1);
      if (cluster.shared) await store.write((db) => noteRunning(db, turnAt(job, due)));
    }
  }

  const timetable = new Timetable({
    log,
    running,
    isLeftToSalt: (name) =>
      isJobLeftToSalt('master', parts.loaded, { schedule: config.schedule, name }, log),
    steadyClock: () => performance.now(),
    start(job, due) {
      run(job, due).catch((error) =>
        log.error(`the scheduled job ${job.call.schedule}: ${messageOf(error)}`),
      );
    },
  });
  timetable.set(readSchedule(config.schedule, new Dict(), log).jobs);
  return timetable;
}
