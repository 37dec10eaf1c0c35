import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadMinionConfig } from '@brine/common/config/minion.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { equals } from '@brine/common/values/compare.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { dumpYaml } from '@brine/common/yaml/dump.ts';
import { askDaemon } from '../../client/daemon-service.ts';
import { flattened } from '../../define/beacons/entry.ts';
import { writtenBeacons } from '../../define/beacons/written.ts';
import type { Context } from '../../define/context.ts';
import { beaconsIn } from '../../pillar/beacons.ts';

export const NO_DAEMON = 'brine-minion is not running, so a change that is not saved would be lost';

export interface View {
  readonly local: Dict;
  readonly pillar: Dict;
  /** The config wins where both have a name. */
  readonly all: Dict;
}

/** The daemon's beacons, or if no daemon runs, those that it would load. */
export async function viewBeacons(context: Context): Promise<View> {
  const { local, pillar } = (await askDaemon(context.config, 'viewBeacons', null)) ?? {
    local: writtenBeacons(context.config),
    pillar: beaconsIn(await context.pillar.current()),
  };
  return { local, pillar, all: new Dict([...pillar, ...local]) };
}

/** Null removes the beacon. Gives false if no daemon runs. */
export async function tellDaemon(
  { config }: Context,
  name: string,
  value: Value,
): Promise<boolean> {
  return (await askDaemon(config, 'changeBeacon', { name, value })) !== undefined;
}

export async function changeBeacon(context: Context, name: string, value: Value): Promise<void> {
  if (!(await tellDaemon(context, name, value))) throw new BrineError(NO_DAEMON);
}

/** Whether two beacons, either of which may be absent, have the same options. */
export function isSame(a: Value = null, b: Value = null): boolean {
  return Array.isArray(a) && Array.isArray(b) ? equals(flattened(a), flattened(b)) : equals(a, b);
}

export const savedFile = ({ config }: Context): string =>
  join(config.config_dir, 'minion.d', 'beacons.conf');

/** Writes `local` to the saved file. Gives the names that other config files still make differ. */
export async function saveBeacons(context: Context, local: Dict): Promise<string[]> {
  const path = savedFile(context);
  const { files } = loadMinionConfig(context.config.config_dir).raw;
  const data = new Dict(files.find(({ file }) => file === path)?.data);
  if (local.size > 0) data.set('beacons', local);
  else data.delete('beacons');
  mkdirSync(dirname(path), { recursive: true });
  const text = data.size > 0 ? dumpYaml(data, { flowStyle: false }) : '';
  // A beacon's options may be secrets.
  await writeAtomic(path, text, { mode: 0o600 });
  const written = writtenBeacons(context.config);
  const names = new Set([...local.keys(), ...written.keys()]);
  return [...names].filter((name) => !isSame(local.get(name), written.get(name))).map(str);
}

export const overruled = (names: readonly string[]): string =>
  `Another config file sets ${names.join(', ')}, and undoes the change at the next start.`;
