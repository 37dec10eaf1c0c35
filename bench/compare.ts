// Brine beside Salt, on the same work in the same run. `npm run bench -- --help` has the options.
import { copyFileSync, existsSync, mkdirSync, mkdtempSync } from 'node:fs';
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command } from 'commander';
import { runMain } from '@brine/common/cli/program.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { bareNodeSeconds, measure, type Figure, type Plan, type Size } from './compare/measure.ts';
import { killAll, timed } from './compare/processes.ts';
import { alone, amount, beside, besideNode, hardware } from './compare/report.ts';
import { brine, saltIn, Side, type Installation } from './compare/side.ts';
import { TEAMS, writeWorkload } from './workload.ts';

const EXIT_MISSED = 2;

const FULL: Size = {
  teams: TEAMS,
  minions: 5,
  runs: { least: 3, most: 21, seconds: 10 },
  idleSeconds: 40,
};
const QUICK: Size = {
  teams: 1,
  minions: 1,
  runs: { least: 1, most: 1, seconds: 0 },
  idleSeconds: 0,
};

interface Options {
  readonly salt?: string;
  readonly formula?: string;
  readonly formulaPillar?: string;
  readonly quick?: boolean;
}

function parseOptions(): Options {
  // npm runs a script in the checkout, and says there where it was called.
  const absolute = (path: string): string => resolve(process.env.INIT_CWD ?? '.', path);
  return new Command('npm run bench --')
    .option('--salt <folder>', 'also measure the Salt whose programs are there', absolute)
    .option('--formula <folder>', 'also compile the formula that is checked out there', absolute)
    .option('--formula-pillar <file>', 'an SLS file of pillar for that formula', absolute)
    .option('--quick', 'try each step once on a tiny tree; the figures mean little')
    .addHelpText('after', '\nExits with 1 if an answer is wrong, and with 2 if a target is missed.')
    .parse()
    .opts<Options>();
}

/** A folder that is removed, after every process has been ended, however the run ends. */
function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'brine-bench-'));
  process.on('exit', () => {
    killAll();
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => process.exit(128 + constants.signals[signal]));
  }
  return folder;
}

function formulaOf({ formula: states, formulaPillar }: Options, scratch: string): Plan['formula'] {
  if (states === undefined) return undefined;
  const names = readdirSync(states).filter((name) => existsSync(join(states, name, 'init.sls')));
  if (names.length === 0) throw new BrineError(`${states} has no NAME/init.sls, as a formula does`);
  const pillar = join(scratch, 'formula-pillar');
  mkdirSync(pillar);
  if (formulaPillar !== undefined) {
    copyFileSync(formulaPillar, join(pillar, 'example.sls'));
    writeFileSync(join(pillar, 'top.sls'), "base: {'*': [example]}\n");
  }
  return { states, pillar, names: names.join(',') };
}

async function versionOf(installation: Installation): Promise<string> {
  const { stdout, failure } = await timed([...installation.program('-call'), '--version']);
  if (failure) throw new BrineError(failure);
  return stdout.trim();
}

async function figuresOf(side: Side, plan: Plan): Promise<Figure[]> {
  const figures: Figure[] = [];
  for await (const figure of measure(side, plan)) {
    console.error(`${side.installation.name}: ${figure.work}: ${amount(figure)}`);
    figures.push(figure);
  }
  return figures;
}

runMain(async () => {
  const options = parseOptions();
  const salt = options.salt === undefined ? undefined : saltIn(options.salt);
  const scratch = scratchFolder();
  const plan: Plan = {
    ...(options.quick ? QUICK : FULL),
    workload: { states: join(scratch, 'salt'), pillar: join(scratch, 'pillar') },
    formula: formulaOf(options, scratch),
  };
  writeWorkload(scratch, plan.teams);
  const versions = await Promise.all((salt ? [brine, salt] : [brine]).map(versionOf));
  console.log(`${versions.join(' beside ')}\n${hardware()}\n`);

  const node = await bareNodeSeconds(plan);
  const ours = await figuresOf(new Side(brine, scratch), plan);
  const theirs = salt && (await figuresOf(new Side(salt, scratch), plan));
  const { text, disagreements, missed } = theirs ? beside(ours, theirs) : alone(ours);
  console.log(`\n${text}\n\n${besideNode(ours, node)}`);
  if (disagreements.length > 0) throw new BrineError(disagreements.join('\n'));
  if (salt) console.log('The answers agree.');
  return missed > 0 ? EXIT_MISSED : 0;
});
