import { readFileSync } from 'node:fs';
import { Machine, MACHINE_NEEDS } from './machine.ts';

export const APT_NEEDS = [...MACHINE_NEEDS, 'apt-get', 'gpg', 'dirmngr'];

/** A machine on which nothing is installed, and whose repositories are those of apt-machine.sh. */
export async function startAptMachine() {
  const machine = await Machine.start();
  await machine.sh(readFileSync(new URL('apt-machine.sh', import.meta.url), 'utf8'));
  return machine;
}

/** How often apt has refreshed its lists since this was last asked. */
export const countRefreshes = (machine: Machine) =>
  machine.sh('touch /tmp/refreshes; wc -l </tmp/refreshes; rm /tmp/refreshes');
