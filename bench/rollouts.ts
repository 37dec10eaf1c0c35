// What a rollout costs for each minion, on swarms of the sizes given: `… bench/rollouts.ts 1000 10000`.
import { runHive } from './scale/hive.ts';
import { Report } from './scale/report.ts';
import { Rig } from './scale/rig.ts';

const GIVE_UP_MS = 600_000;

async function main(sizes: number[]): Promise<void> {
  const report = new Report();
  for (const size of sizes) {
    report.heading(`${size.toLocaleString('en')} minions`);
    const rig = await Rig.create({ masters: 1 });
    try {
      await rig.start();
      await rig.release(size).allReady(GIVE_UP_MS);
      for (const batch of ['10%', '1']) {
        let id = '';
        const ping = async () => (id = await rig.job(size, '-b', batch, '*', 'test.ping'));
        const { clock, masters } = await rig.measure(ping);
        const each = `${((masters * 1000) / size).toFixed(2)} ms of the master's CPU for each minion`;
        report.figure(`-b ${batch}`, clock, 's', each);
        const inspected = await rig.measure(() => rig.fleet.runner('rollouts.status', id));
        report.figure('  rollouts.status', inspected.clock, 's');
      }
    } finally {
      await rig.stop();
    }
  }
}

const words = process.argv.slice(2);
if (words[0] === '--hive') runHive(JSON.parse(words[1]!));
else void main(words.length > 0 ? words.map(Number) : [1000, 10_000]);
