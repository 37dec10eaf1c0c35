// Asks a mine of many minions the questions that a fleet asks, and gives the master's processor time.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadMasterConfig } from '@brine/common/config/master.ts';
import { encode } from '@brine/common/protocol/codec.ts';
import { mineOf } from '@brine/master/services/mine/mine.ts';
import { saveMine } from '@brine/master/store/mine.ts';
import { saveMinions } from '@brine/master/store/minions.ts';
import { Store } from '@brine/master/store/store.ts';

const ASKERS = 500;
const OTHER_GRAINS = Object.fromEntries(
  Array.from({ length: 100 }, (_, i) => [`grain${i}`, `text ${i}`]),
);

async function measure(
  what: string,
  times: number,
  work: (i: number) => Promise<unknown>,
): Promise<void> {
  const before = process.cpuUsage();
  await Promise.all(Array.from({ length: times }, (_, i) => work(i)));
  const { user, system } = process.cpuUsage(before);
  console.log(`${what}: ${((user + system) / 1000 / times).toFixed(2)} ms of CPU`);
}

async function main(minions: number): Promise<void> {
  const root = mkdtempSync(join(tmpdir(), 'brine-bench-'));
  writeFileSync(join(root, 'master'), `root_dir: ${root}`);
  const { config } = loadMasterConfig(root);
  const store = await Store.open(config);
  const update = (i: number, address: string): Promise<void> =>
    store.write((db) =>
      saveMine(db, `web${i}`, [{ name: 'ip', allow: null, value: encode([address]) }], false),
    );
  const ask = (target: string, type: string, i: number): Promise<unknown> =>
    mineOf(store, config.nodegroups).get(
      { target, type, names: ['ip'], grouped: false },
      { id: `web${i}` },
    );
  try {
    const fleet = Array.from({ length: minions }, (_, i) => ({
      id: `web${i}`,
      grains: encode({ ...OTHER_GRAINS, role: i % 100 ? 'web' : 'db' }),
    }));
    await store.write((db) => saveMinions(db, fleet));
    await measure('an update', minions, (i) => update(i, `10.0.${i >> 8}.${i & 255}`));
    for (const [target, type] of [
      ['*', 'glob'],
      ['role:db', 'grain'],
    ] as const) {
      await measure(`'${target}', at first`, 1, (i) => ask(target, type, i));
      await measure(`'${target}', for each later asker`, ASKERS, (i) => ask(target, type, i));
    }
    const change = (i: number): Promise<unknown> =>
      update(i, '10.1.0.1').then(() => ask('*', 'glob', i));
    await measure("an update and then '*', by one minion", 1, () => change(ASKERS));
    await measure("an update and then '*', for each of many", ASKERS, change);
  } finally {
    await store.close();
    rmSync(root, { recursive: true });
  }
}

void main(Number(process.argv[2] ?? 10_000));
