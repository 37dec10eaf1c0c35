// What a swarm of one size is put through. Each trial leaves the fleet as the next needs it.
import { setTimeout as wait } from 'node:timers/promises';
import { median } from '../timing.ts';
import { writeWorkload } from '../workload.ts';
import { DATABASE_EVERY, idOf } from './identities.ts';
import type { Report } from './report.ts';
import { mapCost, type Cost, type Rig } from './rig.ts';
import { descriptors, residentMb } from './usage.ts';

const PING_S = 3;
const RESTART_S = 60;
const REFRESH_S = 90;
const PING_MEANWHILE_S = 1;
export const MEMORY_MB = 1000;
/** The heap swings by about this much between collections. It is 25 bytes for each of a million. */
const GROWTH_MB = 25;
/**
 * libzmq queues each direction of a connection in two blocks of 256 messages, which take memory only
 * as they are first used. A ping sends at least one message each way.
 */
export const WARM_UP_PINGS = 512;
const SETTLED_READINGS = 15;
const PINGS_AT_FIRST = 8;
const PING_EVERY_MS = 4000;
const GIVE_UP_MS = 600_000;

export interface Trial {
  readonly rig: Rig;
  readonly report: Report;
  readonly size: number;
  /** How often each timed job runs. */
  readonly repeats: number;
}

function processor({ masters, mainThreads, postgres, swarm }: Cost): string {
  const database = postgres > 0 ? `, PostgreSQL ${postgres.toFixed(2)} s` : '';
  const master = `master ${masters.toFixed(2)} s (main thread ${mainThreads.toFixed(2)} s)`;
  return `CPU: ${master}${database}, swarm ${swarm.toFixed(2)} s`;
}

/** The median time of `work`, and its mean processor time, as /proc counts that only in 10 ms. */
async function typical({ rig, repeats }: Trial, work: () => Promise<unknown>): Promise<Cost> {
  const times: number[] = [];
  const all = await rig.measure(async () => {
    while (times.length < repeats) times.push((await rig.measure(work)).clock);
  });
  return mapCost((part) => (part === 'clock' ? median(times) : all[part] / repeats));
}

async function checkStored({ rig, report, size }: Trial, jids: string[]): Promise<void> {
  const expected = jids.length * size;
  const missing = Math.abs(expected - (await rig.storedReturns(jids)));
  report.target(`  returns not in the store, of ${expected.toLocaleString('en')}`, missing, '', 0);
}

export async function enrol({ rig, report, size }: Trial): Promise<Cost> {
  const [open, stored] = [rig.total(descriptors), await rig.storeBytes()];
  const cost = await rig.measure(() => rig.release(size).allReady(GIVE_UP_MS));
  report.figure(
    'New keys enrol, at the pace that a master takes them',
    cost.clock,
    's',
    processor(cost),
  );
  report.figure('  descriptors for each minion', (rig.total(descriptors) - open) / size, '');
  report.figure('  store for each minion', ((await rig.storeBytes()) - stored) / size / 1024, 'KB');
  return cost;
}

export async function ping(trial: Trial): Promise<Cost> {
  const { rig, report, size } = trial;
  const jids: string[] = [];
  const stored = await rig.storeBytes();
  const cost = await typical(trial, async () => jids.push(await rig.job(size, '*', 'test.ping')));
  report.target("brine '*' test.ping", cost.clock, 's', PING_S, processor(cost));
  await checkStored(trial, jids);
  const grown = (await rig.storeBytes()) - stored;
  report.figure('  store for each return', grown / (jids.length * size), 'B');
  return cost;
}

/** One minion answers, so that the cost is that of matching. */
async function targetOne(trial: Trial, flag: string, target: string): Promise<Cost> {
  const { rig, report } = trial;
  const work = (): Promise<string> => rig.job(1, flag, target, 'test.ping');
  const first = await rig.measure(work);
  const cost = await typical(trial, work);
  report.figure(`brine ${flag} …, which one minion matches`, cost.clock, 's', processor(cost));
  report.figure('  the first time', first.clock, 's', processor(first));
  return cost;
}

export async function grainTarget(trial: Trial): Promise<Cost> {
  const cost = await targetOne(trial, '-G', `host:${idOf(0)}`);
  await trial.rig.job(Math.ceil(trial.size / DATABASE_EVERY), '-G', 'roles:db', 'test.ping');
  return cost;
}

export const pillarTarget = (trial: Trial): Promise<Cost> =>
  targetOne(trial, '-I', `sites:team1-shop:server_name:*.${idOf(0)}.*`);

export async function refreshPillar(trial: Trial): Promise<Cost> {
  const { rig, report, size } = trial;
  writeWorkload(rig.fleet.root);
  const stored = await rig.storeBytes();
  let over = false;
  const refreshed = rig.job(size, '*', 'saltutil.refresh_pillar').finally(() => (over = true));
  const refreshing = rig.measure(() => refreshed);
  const pings: number[] = [];
  do {
    pings.push((await rig.measure(() => rig.job(1, idOf(0), 'test.ping'))).clock);
    // The first seconds are the hardest. Later pings are few, as each start of `brine` slows the refresh.
    if (pings.length >= PINGS_AT_FIRST)
      await Promise.race([refreshing, wait(PING_EVERY_MS, undefined, { ref: false })]);
  } while (!over);
  const cost = await refreshing;
  report.target("brine '*' saltutil.refresh_pillar", cost.clock, 's', REFRESH_S, processor(cost));
  const slowest = `  the slowest of ${pings.length} pings of one minion meanwhile`;
  report.target(
    slowest,
    Math.max(...pings),
    's',
    PING_MEANWHILE_S,
    `median ${median(pings).toFixed(2)} s`,
  );
  await checkStored(trial, [await refreshed]);
  report.figure('  store for each pillar', ((await rig.storeBytes()) - stored) / size / 1024, 'KB');
  return cost;
}

export async function restart({ rig, report, size }: Trial): Promise<Cost> {
  const { losses } = await rig.swarm.census();
  report.target('Connections lost so far', losses, '', 0);
  const cost = await rig.measure(async () => {
    await rig.restartMasters();
    await rig.swarm.allReady(GIVE_UP_MS, losses + size);
  });
  report.target('All are back after a restart', cost.clock, 's', RESTART_S, processor(cost));
  await rig.job(size, '*', 'test.ping');
  return cost;
}

export async function idle({ rig, report }: Trial, seconds: number): Promise<void> {
  const cost = await rig.measure(() => wait(seconds * 1000));
  report.figure('Idle, of one core', (100 * cost.masters) / cost.clock, '%', processor(cost));
  report.figure('  memory of the masters', rig.total(residentMb), 'MB');
}

/** Pings the fleet `rounds` times, after `warmUp` times, and then refreshes its pillar. */
export async function soak(trial: Trial, warmUp: number, rounds: number): Promise<void> {
  const { rig, report, size } = trial;
  const jids: string[] = [];
  async function memoryOver(count: number): Promise<number[]> {
    const readings = [];
    while (readings.length < count) {
      jids.push(await rig.job(size, '*', 'test.ping'));
      readings.push(rig.total(residentMb));
    }
    return readings;
  }
  const settled = (readings: number[]): number => median(readings.slice(-SETTLED_READINGS));
  const before = settled(await memoryOver(warmUp));
  const after = settled(await memoryOver(rounds));
  const what = `Growth over ${(rounds * size).toLocaleString('en')} returns`;
  const limit = GROWTH_MB * rig.masters.length;
  report.target(what, after - before, 'MB', limit, `from ${Math.round(before)} MB`);
  await checkStored(trial, jids);
  await rig.job(size, '*', 'saltutil.refresh_pillar');
}
