// One entry under `beacons`, in a config or in pillar.
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { str } from '@brine/common/values/repr.ts';
import { fields, flag, numeric, parseAs, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';

/** The key that turns beacons off: all of them beside their names, and one among its options. */
export const ENABLED = 'enabled';

const common = z.object({
  enabled: flag.default(true),
  beacon_module: scalarText.optional(),
  interval: numeric.refine((seconds) => seconds >= 0, 'expected 0 or more').nullish(),
  disable_during_state_run: flag.default(false),
  run_once: flag.default(false),
});

export interface BeaconEntry extends z.output<typeof common> {
  readonly name: string;
  readonly module: string;
  /** As written. */
  readonly items: readonly Dict[];
  /** Those that are the module's own. */
  readonly options: Dict;
}

const itemsOf = (given: Value): Dict[] =>
  Array.isArray(given) ? given.filter((item) => item instanceof Dict) : [];

/** The items of a beacon as one mapping. A later item wins. */
export const flattened = (given: Value): Dict =>
  new Dict(itemsOf(given).flatMap((item) => [...item]));

/** The items of a beacon without some keys. */
export const without = (given: Value, ...keys: Value[]): Dict[] =>
  itemsOf(given)
    .map((item) => new Dict([...item].filter(([key]) => !keys.includes(key))))
    .filter(({ size }) => size > 0);

/** For all beacons, or for the flattened items of one. */
export const isEnabled = (settings: Dict): boolean =>
  flag.safeParse(settings.get(ENABLED)).data ?? true;

/** The beacons by name, without the key that turns them all off. */
export const entriesOf = (beacons: Dict): [string, Value][] =>
  [...beacons].flatMap(([name, given]) => (name === ENABLED ? [] : [[str(name), given]]));

export function ownOptions(given: Value): Dict {
  const isOwn = (key: string): boolean => !Object.hasOwn(common.shape, key) && !key.startsWith('_');
  return new Dict([...flattened(given)].filter(([key]) => isOwn(str(key))));
}

export function readItems(name: string, given: Value): Dict[] {
  const items = itemsOf(given);
  if (!Array.isArray(given) || items.length < given.length)
    throw new BrineError(`Configuration for ${name} beacon must be a list of mappings.`);
  return items;
}

export function readEntry(name: string, given: Value): BeaconEntry {
  const items = readItems(name, given);
  const settings = parseAs(`the beacon ${name}`, fields(common), flattened(given));
  const options = ownOptions(given);
  return { ...settings, name, module: settings.beacon_module ?? name, items, options };
}
