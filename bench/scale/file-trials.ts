// Files from a real master to real minions.
import { randomBytes } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { hashFile } from '@brine/common/files/hash-file.ts';
import { Fleet } from '../../test/support/fleet.ts';
import { applyTwice, FILE_BYTES, KINDS } from '../../test/support/many-files.ts';
import { Relay } from '../../test/support/relay.ts';
import type { Report } from './report.ts';
import { peaksDuring, residentMb } from './usage.ts';

const GROWTH_MB = 100;
const DELAY_MS = 50;
const [FEW, MANY] = [10, 200];

async function sendLargeFile(
  report: Report,
  megabytes: number,
  fun: string,
  args: (to: string) => string[],
): Promise<void> {
  const fleet = await Fleet.start({ near: {} }, { 'salt/large': '' }, { config: { timeout: 600 } });
  try {
    const [source, copy] = [join(fleet.root, 'salt/large'), join(fleet.root, 'copy')];
    for (let i = 0; i < megabytes; i += 1) appendFileSync(source, randomBytes(2 ** 20));
    const daemons = [fleet.master, fleet.minion('near')];
    const [before, began] = [daemons.map(({ pid }) => residentMb(pid)), performance.now()];
    const peaks = await peaksDuring(daemons, () => fleet.ask('near', fun, ...args(copy)));
    report.figure(`${fun} ${args('…').join(' ')}`, (performance.now() - began) / 1000, 's');
    if ((await hashFile(source)) !== (await hashFile(copy))) throw new Error('the copy differs');
    for (const [i, { role }] of daemons.entries()) {
      const growth = (peaks[i] ?? 0) - (before[i] ?? 0);
      report.target(`  growth of the ${role}, with its workers`, growth, 'MB', GROWTH_MB);
    }
  } finally {
    await fleet.stop();
  }
}

async function applyFromAfar(report: Report): Promise<void> {
  const fleet = await Fleet.start({}, {}, { config: { timeout: 600 } });
  try {
    const relay = await Relay.before(fleet.ports.publish_port);
    relay.delayMs = DELAY_MS / 2;
    await fleet.addMinion('far', { config: { publish_port: relay.port } }).start();
    for (const kind of Object.keys(KINDS)) {
      const few = (await applyTwice(fleet, relay, kind, FEW)).again;
      const { first, again } = await applyTwice(fleet, relay, kind, MANY);
      if (again.changed > 0) throw new Error(`the second run of ${kind} changed something`);
      const others = `${few.seconds.toFixed(2)} s for ${FEW}; the first run took ${first.seconds.toFixed(1)} s`;
      report.figure(`${kind}: ${MANY} files, nothing to change`, again.seconds, 's', others);
      report.target(
        `  round trips, against those for ${FEW}`,
        again.roundTrips,
        '',
        few.roundTrips,
      );
      const each = (again.received - few.received) / (MANY - FEW);
      report.target(
        `  received for each further file of ${FILE_BYTES} B`,
        each,
        'B',
        FILE_BYTES / 16,
      );
    }
  } finally {
    await fleet.stop();
  }
}

export async function tryFiles(report: Report, megabytes: number): Promise<void> {
  report.heading(`A file of ${megabytes.toLocaleString('en')} MB`);
  await sendLargeFile(report, megabytes, 'cp.get_file', (to) => ['salt://large', to]);
  await sendLargeFile(report, megabytes, 'state.single', (to) => [
    'file.managed',
    to,
    'source=salt://large',
  ]);
  report.heading(`Many files, with ${DELAY_MS} ms to the master and back`);
  await applyFromAfar(report);
}
