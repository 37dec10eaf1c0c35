import * as z from 'zod';
import { BrineError, failureOf } from '@brine/common/errors/error.ts';
import { didYouMean } from '@brine/common/errors/suggest.ts';
import { str } from '@brine/common/values/repr.ts';
import { fields, flag, parseAs } from '@brine/common/values/schemas.ts';
import { Dict, truthy, type Value } from '@brine/common/values/value.ts';
import { runDefinition, valueOf } from '../call.ts';
import type { Context } from '../context.ts';
import { ENABLED, entriesOf, flattened, isEnabled, readEntry, type BeaconEntry } from './entry.ts';
import { BEACON_OPTIONS, isBuiltInBeacon, isMount } from './options.ts';

/** Calls a function of a module in `_beacons`. Undefined if the module has no such function. */
export async function callTreeBeacon(
  context: Context,
  name: string,
  items: readonly Dict[],
): Promise<Value | undefined> {
  const definition = await context.extensions.beacons.get(name);
  if (!definition) return undefined;
  return valueOf(await runDefinition(context, name, definition, [[...items]], new Dict()));
}

export async function availableBeacons({ extensions }: Context): Promise<string[]> {
  const ofTree = [...(await extensions.beacons.all()).keys()].flatMap(
    (name) => /^.*(?=\.beacon$)/.exec(name) ?? [],
  );
  return [...new Set([...Object.keys(BEACON_OPTIONS), ...ofTree])].sort();
}

/** The options that a built-in beacon does not read. Salt ignores them, so they stop nothing. */
export function strayOptions({ name, module, options }: BeaconEntry): string[] {
  const schema = isBuiltInBeacon(module) && BEACON_OPTIONS[module];
  const keys = Array.from(options.keys(), str);
  if (!(schema instanceof z.ZodObject) && module !== 'diskusage') return [];
  const known = schema instanceof z.ZodObject ? Object.keys(schema.shape) : keys.filter(isMount);
  const meant = [...known, ENABLED, 'interval', 'disable_during_state_run', 'beacon_module'];
  return keys
    .filter((key) => !known.includes(key))
    .map((key) => `the beacon ${name} ignores '${key}'${didYouMean(key, meant)}`);
}

export class UnknownBeacon extends BrineError {}

/** Like `checkBeacon`, for a module that the tree lacks. `reasons` may say why it does. */
export async function checkBuiltIn(
  { functions }: Context,
  { name, module, options }: BeaconEntry,
  reasons: readonly string[] = [],
): Promise<void> {
  if (!isBuiltInBeacon(module))
    throw new UnknownBeacon([`Beacon "${module}" is not available.`, ...reasons].join(' '));
  parseAs(`the beacon ${name}`, fields<unknown>(BEACON_OPTIONS[module]), options);
  for (const key of module === 'status' ? options.keys() : []) {
    if (!(await functions.get(`status.${str(key)}`)))
      throw new BrineError(`the beacon ${name}: there is no status.${str(key)}`);
  }
}

/** Throws what keeps a beacon from running. Gives whether its module is the tree's, which it loads. */
export async function checkBeacon(context: Context, entry: BeaconEntry): Promise<boolean> {
  const { name, module, items } = entry;
  const { beacons } = context.extensions;
  if (await beacons.get(`${module}.beacon`)) {
    const answer = await callTreeBeacon(context, `${module}.validate`, items);
    const [isValid = true, why = 'it is not valid'] = [answer].flat();
    if (!truthy(isValid)) throw new BrineError(`the beacon ${name}: ${str(why)}`);
    return true;
  }
  await checkBuiltIn(context, entry, beacons.reasons(module));
  return false;
}

export interface BeaconFault {
  readonly severity: 'errors' | 'warnings' | 'unchecked';
  readonly message: string;
  /** The key under `beacons` that is at fault. */
  readonly name?: string;
}

/**
 * All that is wrong with the value of a `beacons` key. The fault of a beacon that is turned off is
 * only a warning. `refusal` gives a reason not to load a module of the tree, whose beacons then go
 * unchecked.
 */
export async function beaconFaults(
  context: Context,
  beacons: Value,
  areEnabled: boolean,
  refusal: (module: string) => string | undefined,
): Promise<BeaconFault[]> {
  if (!(beacons instanceof Dict))
    return [{ severity: 'errors', message: 'beacons: expected a mapping of beacons by name' }];
  const faults: BeaconFault[] = [];
  if (!flag.optional().safeParse(beacons.get(ENABLED)).success) {
    const message = 'beacons: enabled: expected True or False';
    faults.push({ severity: 'errors', message, name: ENABLED });
  }

  async function check(name: string, given: Value): Promise<void> {
    const entry = readEntry(name, given);
    const refused = refusal(entry.module);
    if (refused !== undefined) faults.push({ severity: 'unchecked', message: refused, name });
    else if (!(await checkBeacon(context, entry)))
      for (const message of strayOptions(entry))
        faults.push({ severity: 'warnings', message, name });
  }

  for (const [name, given] of entriesOf(beacons)) {
    const message = await failureOf(check(name, given));
    const severity = areEnabled && isEnabled(flattened(given)) ? 'errors' : 'warnings';
    if (message !== undefined) faults.push({ severity, message, name });
  }
  return faults;
}
