// What the `beacons` functions and the `beacon` states share.
import { BrineError, isExpected, messageOf } from '@brine/common/errors/error.ts';
import { str } from '@brine/common/values/repr.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { dict, type Dict, type Value } from '@brine/common/values/value.ts';
import { ENABLED, flattened, readEntry, readItems, without } from '../../define/beacons/entry.ts';
import { checkBeacon, strayOptions, UnknownBeacon } from '../../define/beacons/faults.ts';
import type { Context } from '../../define/context.ts';
import { unifiedDiff } from '../../host/files/diff.ts';
import type { View } from './client.ts';

export const beaconName = scalarText
  .refine((name) => name !== '' && name !== ENABLED, 'expected the name of a beacon')
  .describe("The beacon's name. Without `beacon_module`, it is also the name of its module.");

export function refusePillars(view: View, name: string, verb: string): void {
  if (view.pillar.has(name) && !view.local.has(name))
    throw new BrineError(`Cannot ${verb} beacon item ${name}, it is configured in pillar.`);
}

/** Throws unless the beacon can run with `items`. Gives warnings. */
export async function validate(
  context: Context,
  name: string,
  items: Value,
  doing: 'adding' | 'modifying',
): Promise<string[]> {
  try {
    const entry = readEntry(name, items);
    return (await checkBeacon(context, entry)) ? [] : strayOptions(entry);
  } catch (error) {
    if (error instanceof UnknownBeacon || !isExpected(error)) throw error;
    throw new BrineError(
      `Beacon ${name} configuration invalid, not ${doing}.\n${messageOf(error)}`,
    );
  }
}

export function changesOf(before: Value, after: Value): Dict {
  const lines = (items: Value): string =>
    Array.from(flattened(items), ([key, value]) => `${str(key)}:${str(value)}\n`).join('');
  return dict({ diff: unifiedDiff(lines(before), lines(after)) });
}

/** The items of a beacon of the config, turned on or off. */
export function switched(view: View, name: string, enabled: boolean): Value {
  refusePillars(view, name, enabled ? 'enable' : 'disable');
  const items = readItems(name, view.local.get(name) ?? null);
  return [...without(items, ENABLED), dict({ enabled })];
}
