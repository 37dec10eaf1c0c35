// Looks up `sdb://PROFILE/KEY`. An address that cannot be looked up is an error, never a value.
import { randomInt } from 'node:crypto';
import { BrineError, isExpected, messageOf } from '@brine/common/errors/error.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { refuseStandIn } from '../../define/not-called.ts';
import type { Driver, Entry, SdbHost } from './driver.ts';
import type { hashParameters } from './parameters.ts';

const DRIVERS = new Map<string, () => Promise<{ driver: Driver }>>([
  ['env', () => import('./env.ts')],
  ['vault', () => import('./vault.ts')],
  ['yaml', () => import('./yaml.ts')],
]);

/** Gives the setting of a profile's name, if there is one. */
export type Profiles = (name: string) => Promise<Value | undefined>;

export async function withDriver<T>(
  address: string,
  profiles: Profiles,
  work: (driver: Driver, entry: Entry) => Promise<T>,
): Promise<T> {
  try {
    const [, name, key] = /^sdb:\/\/([^/]+)\/(.+)$/s.exec(address) ?? [];
    if (name === undefined || key === undefined) throw new BrineError('expected sdb://PROFILE/KEY');
    const profile = await profiles(name);
    if (!(profile instanceof Dict) || !profile.has('driver'))
      throw new BrineError(`there is no profile '${name}': a setting of that name, with a driver`);
    const kind = str(profile.get('driver') ?? null);
    const load = DRIVERS.get(kind);
    if (!load) {
      const known = [...DRIVERS.keys()].join(', ');
      throw new BrineError(`Brine has no sdb driver '${kind}' (it has ${known})`);
    }
    return await work((await load()).driver, { profile, key });
  } catch (error) {
    throw isExpected(error) ? new BrineError(`${address}: ${messageOf(error)}`) : error;
  }
}

export type SdbContext = SdbHost & Partial<Pick<Context, 'pillar'>>;

/** A minion's grains can reach its pillar, so on the master only the config has profiles. */
function profilesOf(context: SdbContext): Profiles {
  const { opts, pillar, onMaster } = context;
  return async (name) => {
    refuseStandIn(context, 'sdb');
    const configured = name === 'grains' ? undefined : opts.get(name);
    return configured ?? (onMaster?.minion ? undefined : (await pillar?.current())?.get(name));
  };
}

export const sdbGet = (context: SdbContext, address: string): Promise<Value> =>
  withDriver(address, profilesOf(context), (driver, entry) => driver.get(context, entry));

export function sdbSet(
  context: SdbContext,
  address: string,
  value: Value,
  keep = false,
): Promise<Value> {
  return withDriver(address, profilesOf(context), (driver, entry) => {
    if (!driver.set) throw new BrineError('this driver can only read');
    return driver.set(context, entry, value, keep);
  });
}

export async function sdbGetOrSetRandom(
  context: SdbContext,
  { uri, length, chars }: Arguments<typeof hashParameters>,
): Promise<Value> {
  const alphabet = Array.from(chars);
  const random = (): string =>
    Array.from({ length }, () => alphabet[randomInt(alphabet.length)]).join('');
  const held = await withDriver(uri, profilesOf(context), (driver, entry) =>
    driver.get(context, { ...entry, isSingle: true }),
  );
  return held ?? sdbSet(context, uri, random(), true);
}
