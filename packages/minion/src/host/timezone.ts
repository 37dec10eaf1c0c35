import { symlinkSync } from 'node:fs';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { holds } from './files/content.ts';
import { isFile, linkTarget } from './files/status.ts';
import { replaceEntry } from './files/transfer.ts';
import type { Host } from './host.ts';
import { SettingsFile } from './line-file.ts';
import { oneWord } from './parameters.ts';
import { tryProgram } from './program.ts';
import { isBooted } from './services/systemctl.ts';
import { readSystemFile } from './system-file.ts';

const LOCALTIME = '/etc/localtime';

export const zoneName = oneWord
  .pipe(z.string().regex(/^\w[\w+-]*(\/[\w+-]+)*$/, 'expected a time zone, such as Europe/Paris'))
  .describe("A time zone's name under `/usr/share/zoneinfo`, such as `Europe/London`.");

export const hardwareClock = z.enum(['UTC', 'localtime']);
type HardwareClock = z.output<typeof hardwareClock>;

function zoneFile(zone: string): string {
  const path = `/usr/share/zoneinfo/${zone}`;
  if (isFile(path)) return path;
  throw new BrineError(`Can't find a local timezone "${zone}"`);
}

export function currentZone(): string {
  if (!isFile(LOCALTIME)) return 'UTC';
  const linked = /zoneinfo\/(.+)/.exec(linkTarget(LOCALTIME) ?? '')?.[1];
  const zone = linked ?? readSystemFile('/etc/timezone');
  if (!zone) throw new BrineError(`${LOCALTIME} is not a link to a time zone`);
  return zone;
}

/** Two names of one zone, as `UTC` and `Etc/UTC`, count as the same. */
export function isCurrentZone(zone: string): boolean {
  const path = zoneFile(zone);
  return isFile(LOCALTIME) && holds(LOCALTIME, { path });
}

/** Runs `timedatectl`, which notifies other services. Its failure is ignored. */
async function timedatectl(host: Host, ...words: string[]): Promise<void> {
  if (isBooted()) await tryProgram(host, ['timedatectl', ...words]);
}

export async function setZone(host: Host, zone: string): Promise<void> {
  const path = zoneFile(zone);
  await timedatectl(host, 'set-timezone', zone);
  await replaceEntry(LOCALTIME, (staged) => symlinkSync(path, staged));
  if (isFile('/etc/timezone')) await writeAtomic('/etc/timezone', `${zone}\n`);
  const clock = new SettingsFile('/etc/sysconfig/clock');
  if (clock.settings().has('ZONE')) await clock.put('ZONE', `ZONE="${zone}"`);
}

const adjtime = (): string[] => readSystemFile('/etc/adjtime')?.split(/\r?\n/) ?? [];

export const currentClock = (): HardwareClock => (adjtime()[2] === 'LOCAL' ? 'localtime' : 'UTC');

export async function setClock(host: Host, clock: HardwareClock): Promise<void> {
  await timedatectl(host, 'set-local-rtc', String(clock !== 'UTC'));
  if (currentClock() === clock) return;
  const [drift = '0.0 0 0', calibrated = '0'] = adjtime();
  await writeAtomic(
    '/etc/adjtime',
    `${drift}\n${calibrated}\n${clock === 'UTC' ? clock : 'LOCAL'}\n`,
  );
}
