// The long fault run, as root: npm run faults -- [--seed N] [--jobs N] [--masters N] [--wipe-journals]
import { parseArgs } from 'node:util';
import { CLUSTER_FAULTS, faultRun, FAULTS } from '../test/support/fault-run.ts';

const FAILOVER_MS = 10_000;

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    jobs: { type: 'string', default: '2000' },
    masters: { type: 'string', default: '1' },
    'wipe-journals': { type: 'boolean' },
  },
});

async function main() {
  const masters = Number(values.masters);
  const { violations, ...figures } = await faultRun({
    seed: Number(values.seed),
    jobs: Number(values.jobs),
    wipeJournals: values['wipe-journals'],
    masters,
    minions: 10,
    jobsPerFault: 15,
    faults:
      masters > 1
        ? FAULTS.flatMap((fault, i) => [fault, ...CLUSTER_FAULTS.slice(i, i + 1)])
        : FAULTS,
    longestMs: 12_000,
  });
  for (const [kind, times] of Object.entries(figures.failoverMs)) {
    for (const ms of times) if (ms > FAILOVER_MS) violations.push(`${kind}: minions took ${ms} ms`);
  }
  console.dir(
    { seed: values.seed, seconds: Math.round(process.uptime()), ...figures },
    { depth: 3 },
  );
  console.log([...violations, `${violations.length} violations`].join('\n'));
  process.exitCode = violations.length > 0 ? 1 : 0;
}

void main();
