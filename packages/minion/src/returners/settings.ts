import * as z from 'zod';
import { didYouMean, nearest } from '@brine/common/errors/suggest.ts';
import type { Destination } from '@brine/common/returners/destination.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import type { Sink } from './sink.ts';

/** A top-level key of the config, or on a minion of its grains or pillar. */
export type LookUp = (key: string) => Promise<Value | undefined>;

export interface Settings {
  readonly values: z.output<z.ZodObject<z.ZodRawShape>>;
  readonly faults: string[];
  /** Whether any of them came from the alternative that was asked for. */
  readonly usesAlternative: boolean;
}

const isGiven = (value: Value | undefined): value is Value => (value ?? '') !== '';

/** `syslog: {tag: x}`, or else `syslog.tag: x`. */
async function under(lookUp: LookUp, prefix: string, key: string): Promise<Value | undefined> {
  const group = await lookUp(prefix);
  const nested = group instanceof Dict ? group.get(key) : undefined;
  return isGiven(nested) ? nested : lookUp(`${prefix}.${key}`);
}

/** Each setting is the job's own, or else the alternative's, or else the standard one. */
export async function readSettings(
  sink: Sink,
  { config, kwargs }: Pick<Destination, 'config' | 'kwargs'>,
  lookUp: LookUp,
): Promise<Settings> {
  const alternatives = config ? sink.prefixes.map((prefix) => `${config}.${prefix}`) : [];
  const values: Record<string, unknown> = {};
  const faults: string[] = [];
  let usesAlternative = false;
  for (const [key, schema] of Object.entries(sink.settings)) {
    let value = kwargs?.get(key);
    let source = isGiven(value) ? 'return_kwargs' : (sink.prefixes[0] ?? '');
    for (const prefix of [...alternatives, ...sink.prefixes]) {
      if (isGiven(value)) break;
      value = await under(lookUp, prefix, key);
      if (isGiven(value)) source = prefix;
    }
    usesAlternative ||= alternatives.includes(source);
    const { data, error } = z.safeParse(schema, isGiven(value) ? value : undefined);
    if (error) faults.push(`${source}.${key}: ${error.issues[0]?.message}`);
    values[key] = data;
  }
  return { values, faults, usesAlternative };
}

/** With a near miss of a setting, the data would go to the standard place. */
export function misspeltSettings({ prefixes, settings }: Sink, config: Dict): string[] {
  const known = Object.keys(settings);
  return prefixes.flatMap((prefix) => {
    const group = config.get(prefix);
    const nested = group instanceof Dict ? Array.from(group.keys(), str) : [];
    const dotted = Array.from(config.keys(), str)
      .filter((key) => key.startsWith(`${prefix}.`))
      .map((key) => key.slice(prefix.length + 1));
    return [...nested, ...dotted]
      .filter((key) => !known.includes(key) && nearest(key, known) !== undefined)
      .map((key) => `${prefix}.${key} is not a setting${didYouMean(key, known)}`);
  });
}
