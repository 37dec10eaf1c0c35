import { basename } from 'node:path';
import { compareText } from '@brine/common/values/compare.ts';
import { statusOf } from '../files/status.ts';
import type { Host } from '../host.ts';
import { pathsIn } from '../packages/stamp.ts';
import { rowsOf } from '../program.ts';
import { systemctl } from './systemctl.ts';
import { UNIT_FOLDERS } from './unit-files.ts';
import { INIT_SCRIPTS, Unit, UNIT_TYPE } from './unit.ts';

/** Sorted, each once, and services without their type. */
function shortNames(units: readonly string[]): string[] {
  return [...new Set(units.map((unit) => unit.replace(/\.service$/, '')))].sort(compareText);
}

function unitFiles(): string[] {
  const names = UNIT_FOLDERS.flatMap(pathsIn).map((path) => basename(path));
  return names.filter((name) => UNIT_TYPE.test(name));
}

/** The init scripts that no unit has replaced. */
function initScripts(): string[] {
  const units = new Set(unitFiles());
  return pathsIn(INIT_SCRIPTS)
    .filter((path) => (statusOf(path)?.mode ?? 0) & 0o111)
    .map((path) => basename(path))
    .filter((name) => !units.has(`${name}.service`));
}

export const allServices = (): string[] => shortNames([...unitFiles(), ...initScripts()]);

/** The first column of the rows of a listing of the units that are in `state`. */
async function list(host: Host, command: string, state: string): Promise<string[]> {
  const output = await systemctl(host, [command, '--full', '--plain', '--no-legend']);
  return rowsOf(output)
    .filter((row) => row[command === 'list-units' ? 3 : 1] === state)
    .map(([name = '']) => name);
}

export async function runningServices(host: Host): Promise<string[]> {
  return shortNames(await list(host, 'list-units', 'running'));
}

export async function servicesAtBoot(
  host: Host,
  state: 'enabled' | 'disabled' | 'static',
): Promise<string[]> {
  const found = await list(host, 'list-unit-files', state);
  for (const script of initScripts()) {
    if ((await new Unit(host, script).bootState()) === state) found.push(script);
  }
  return shortNames(found);
}
