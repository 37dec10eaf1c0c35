// Puts one side through all the work.
import { setTimeout as wait } from 'node:timers/promises';
import { BrineError } from '@brine/common/errors/error.ts';
import { median } from '../timing.ts';
import { SITES_PER_TEAM, STATES_PER_SITE } from '../workload.ts';
import * as answers from './answers.ts';
import { daemonMb } from './memory.ts';
import { killAll, timed } from './processes.ts';
import type { Side, Trees } from './side.ts';

export interface Size {
  readonly teams: number;
  readonly minions: number;
  /** A command runs the least number of times, and then on to the most while its seconds last. */
  readonly runs: { readonly least: number; readonly most: number; readonly seconds: number };
  readonly idleSeconds: number;
}

export interface Plan extends Size {
  readonly workload: Trees;
  readonly formula?: Trees & { readonly names: string };
}

export interface Figure {
  readonly work: string;
  readonly value: number;
  readonly unit: 's' | 'MB';
  /** How many times better than Salt Brine must be. */
  readonly target?: number;
  readonly answer?: answers.Answer;
}

interface Job {
  readonly work: string;
  readonly target?: number;
  readonly argv: readonly string[];
  readonly expect: answers.Expectation;
  /** How many minions answer. */
  readonly hosts: number;
}

async function succeed(argv: readonly string[]): Promise<{ seconds: number; stdout: string }> {
  const { failure, ...ran } = await timed(argv);
  if (failure) throw new BrineError(failure.slice(0, 4000));
  return ran;
}

async function timeOnce({ work, target, argv, expect, hosts }: Job): Promise<Figure> {
  const { seconds, stdout } = await succeed(argv);
  const answer = answers.parseAnswer(stdout);
  if (Object.values(answer).filter(expect.holds).length !== hosts) {
    const wanted = `${expect.wanted} from each of ${hosts}`;
    throw new BrineError(`${argv.join(' ')} should give ${wanted}:\n${stdout.slice(0, 2000)}`);
  }
  return { work, target, answer, value: seconds, unit: 's' };
}

/** The first run is not counted: it makes the sites if they are missing, and fills caches. */
async function repeated<T>(
  argv: readonly string[],
  { least, most, seconds }: Size['runs'],
  run: () => Promise<T>,
): Promise<[T, ...T[]]> {
  await succeed(argv);
  const end = performance.now() + seconds * 1000;
  const all: [T, ...T[]] = [await run()];
  while (all.length < least || (all.length < most && performance.now() < end)) {
    all.push(await run());
  }
  return all;
}

async function timeMedian(job: Job, runs: Size['runs']): Promise<Figure> {
  const all = await repeated(job.argv, runs, () => timeOnce(job));
  for (const { answer } of all) {
    const found = answers.difference(all[0].answer, answer);
    if (found) throw new BrineError(`two runs of ${job.argv.join(' ')} disagree ${found}`);
  }
  return { ...all[0], value: median(all.map(({ value }) => value)) };
}

export async function bareNodeSeconds({ runs }: Size): Promise<number> {
  const argv = [process.execPath, '-e', '0'];
  return median(await repeated(argv, runs, async () => (await succeed(argv)).seconds));
}

const settled = ({ teams }: Plan): answers.Expectation =>
  answers.unchanged(teams * SITES_PER_TEAM * STATES_PER_SITE);

export const LOCAL_PING = '--local test.ping';

async function* masterless(side: Side, plan: Plan): AsyncGenerator<Figure> {
  const call = side.masterless('alone', plan.workload);
  const jobs: Omit<Job, 'hosts'>[] = [
    { work: LOCAL_PING, target: 10, argv: [...call, 'test.ping'], expect: answers.pong },
    {
      work: '--local state.apply, nothing to change',
      target: 30,
      argv: [...call, 'state.apply'],
      expect: settled(plan),
    },
  ];
  if (plan.formula) {
    const { names } = plan.formula;
    const argv = [...side.masterless('formula', plan.formula), 'state.show_sls', names];
    jobs.push({ work: `--local state.show_sls ${names}`, argv, expect: answers.compiled });
  }
  for (const job of jobs) yield await timeMedian({ ...job, hosts: 1 }, plan.runs);
}

async function* throughMaster(side: Side, plan: Plan): AsyncGenerator<Figure> {
  const ids = Array.from({ length: plan.minions }, (_, i) => `web${i + 1}`);
  const { master, minions } = await side.startFleet(ids, plan.workload);
  const job = (fun: string, expect: answers.Expectation, target?: number, remark = ''): Job => {
    const argv = [...side.everyMinion(), fun];
    return { work: `'*' ${fun}${remark}`, target, argv, expect, hosts: ids.length };
  };
  const jobs = [
    job('test.ping', answers.pong, 12),
    job('pillar.items', answers.sites(plan.teams * SITES_PER_TEAM), 12),
    job('state.apply', settled(plan), 25, ', nothing to change'),
  ];
  for (const each of jobs) yield await timeMedian(each, plan.runs);

  await wait(plan.idleSeconds * 1000);
  const minionMb = median(minions.map((minion) => daemonMb(minion.livePid())));
  yield { work: 'Idle master', value: daemonMb(master.livePid()), unit: 'MB', target: 3 };
  yield { work: 'Idle minion', value: minionMb, unit: 'MB', target: 1.3 };
  // Brine's workers have ended by now, so this one pays for their start.
  yield await timeOnce(job('state.apply', settled(plan), undefined, ', once, after idling'));
  killAll();
}

export async function* measure(side: Side, plan: Plan): AsyncGenerator<Figure> {
  yield* masterless(side, plan);
  yield* throughMaster(side, plan);
}
