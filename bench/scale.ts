// A swarm of simulated minions against real masters. `npm run bench:scale -- --help` has the options.
import { Command, InvalidArgumentError, Option } from 'commander';
import * as trials from './scale/fleet-trials.ts';
import { tryFiles } from './scale/file-trials.ts';
import { runHive } from './scale/hive.ts';
import { Report } from './scale/report.ts';
import { Rig, type Layout } from './scale/rig.ts';
import { peaksDuring } from './scale/usage.ts';

/** How much more a minion may cost in a larger swarm, for caches that it no longer fits. */
const LINEAR_WITHIN = 1.5;

const STEPS = {
  enrolment: trials.enrol,
  ping: trials.ping,
  'grain target': trials.grainTarget,
  'pillar refresh': trials.refreshPillar,
  'pillar target': trials.pillarTarget,
  restart: trials.restart,
};

interface Options extends Layout {
  readonly minions: number[];
  readonly repeats: number;
  readonly idle: number;
  readonly warmUp: number;
  readonly rounds: number;
  readonly files: number;
  readonly hive?: string;
}

const between =
  (least: number, most: number) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number from ${least} to ${most}.`);
  };

function parseOptions(): Options {
  const sizes = (text: string): number[] =>
    text
      .split(',')
      .map(between(1, 25_000))
      .sort((a, b) => a - b);
  const command = new Command('npm run bench:scale --')
    .option('--minions <sizes>', 'the sizes of swarm, with commas', sizes, [100, 1000, 10_000])
    .option('--repeats <n>', 'how often each timed job runs', between(1, 100), 5)
    .option('--idle <seconds>', 'how long to watch the idle master', between(0, 600), 20)
    .option('--rounds <n>', 'pings of the largest swarm, to watch memory', between(0, 1000), 100)
    .option('--warm-up <n>', 'pings before those', between(1, 1000), trials.WARM_UP_PINGS)
    .option(
      '--files <MB>',
      'the size of the large file, or 0 to try no files',
      between(0, 10_000),
      1024,
    )
    .option('--postgres [url]', 'use a scratch database on this PostgreSQL server, or on a new one')
    .option('--masters <n>', 'how many masters share it', between(1, 8), 1)
    .addOption(new Option('--hive <orders>').hideHelp())
    .parse();
  const options = command.opts<Options>();
  if (options.masters > 1 && !options.postgres) command.error('several masters need --postgres');
  return options;
}

/** Gives the masters' processor time for one minion in each step, in ms. */
async function trySize(
  report: Report,
  options: Options,
  size: number,
): Promise<Map<string, number>> {
  report.heading(`${size.toLocaleString('en')} minions`);
  const rig = await Rig.create(options);
  try {
    await rig.start();
    const trial = { rig, report, size, repeats: options.repeats };
    const costs = new Map<string, number>();
    const watchMemory = async (when: string, work: () => Promise<void>): Promise<void> => {
      const peak = Math.max(...(await peaksDuring(rig.masters, work)));
      report.target(`The most memory that a master had, ${when}`, peak, 'MB', trials.MEMORY_MB);
    };
    await watchMemory('so far', async () => {
      for (const [name, step] of Object.entries(STEPS))
        costs.set(name, ((await step(trial)).masters * 1000) / size);
      if (options.idle > 0) await trials.idle(trial, options.idle);
    });
    if (options.rounds > 0 && size === options.minions.at(-1))
      await watchMemory('after long use', () => trials.soak(trial, options.warmUp, options.rounds));
    return costs;
  } finally {
    await rig.stop();
  }
}

async function main(options: Options): Promise<void> {
  const report = new Report();
  // Ctrl-C also ends the masters and the swarm, so the trial fails and removes its files.
  process.once('SIGINT', () => {});
  let smaller: Map<string, number> | undefined;
  for (const size of options.minions) {
    const costs = await trySize(report, options, size);
    for (const [name, ms] of costs) {
      const [what, before] = [`Master's CPU for each minion: ${name}`, smaller?.get(name)];
      if (before) report.target(what, ms, 'ms', before * LINEAR_WITHIN);
      else report.figure(what, ms, 'ms');
    }
    smaller = costs;
  }
  if (options.files > 0) await tryFiles(report, options.files);
  report.heading(report.failures === 0 ? 'Every check passed.' : `${report.failures} failed.`);
  process.exitCode = report.failures === 0 ? 0 : 1;
}

const options = parseOptions();
if (options.hive) runHive(JSON.parse(options.hive));
else void main(options);
