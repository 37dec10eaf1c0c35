// The long fault run, as root: npm run faults -- [--seed N] [--jobs N] [--wipe-journals]
import { parseArgs } from 'node:util';
import { faultRun, FAULTS } from '../test/support/fault-run.ts';

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    jobs: { type: 'string', default: '2000' },
    'wipe-journals': { type: 'boolean' },
  },
});

async function main() {
  const { violations, ...figures } = await faultRun({
    seed: Number(values.seed),
    jobs: Number(values.jobs),
    wipeJournals: values['wipe-journals'],
    minions: 10,
    jobsPerFault: 15,
    faults: FAULTS,
    longestMs: 12_000,
  });
  console.log({ seed: values.seed, seconds: Math.round(process.uptime()), ...figures });
  console.log([...violations, `${violations.length} violations`].join('\n'));
  process.exitCode = violations.length > 0 ? 1 : 0;
}

void main();
