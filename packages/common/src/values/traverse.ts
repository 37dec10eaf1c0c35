import { Dict, Float, type Value } from './value.ts';

const INTEGER = /^[-+]?\d+$/;
const DECIMAL = /^[-+]?\d+\.\d*$/;
const SPECIAL_KEYS = new Map<string, Value>([
  ...['true', 'True', 'TRUE', 'yes', 'Yes', 'YES', 'on', 'On', 'ON'].map((w) => [w, true] as const),
  ...['false', 'False', 'FALSE', 'no', 'No', 'NO', 'off', 'Off', 'OFF'].map(
    (w) => [w, false] as const,
  ),
  ...['null', 'Null', 'NULL', 'None', '~'].map((w) => [w, null] as const),
]);

function typedStep(step: string): Value | undefined {
  if (INTEGER.test(step)) return Number(step);
  return DECIMAL.test(step) ? new Float(Number(step)) : SPECIAL_KEYS.get(step);
}

/** The key of `mapping` that one step of a path names: `80` finds the number as well as the text. */
export function keyFor(mapping: Dict, step: Value): Value | undefined {
  if (mapping.has(step)) return step;
  if (typeof step !== 'string') return undefined;
  const typed = typedStep(step);
  return typed !== undefined && mapping.has(typed) ? typed : undefined;
}

/** One step down. In a list, a step is a key of one of its mappings, or else an index. */
export function child(container: Value, step: Value): Value | undefined {
  if (container instanceof Dict) {
    const key = keyFor(container, step);
    return key === undefined ? undefined : container.get(key);
  }
  if (!Array.isArray(container)) return undefined;
  const key = typeof step === 'string' && INTEGER.test(step) ? Number(step) : step;
  for (const item of container) if (item instanceof Dict && item.has(key)) return item.get(key);
  return typeof key === 'number' ? container.at(key) : undefined;
}

/** The value at a path such as `app:hosts:0`, or undefined. */
export function traverse(data: Value, path: Value, delimiter = ':'): Value | undefined {
  const steps =
    typeof path === 'string' ? path.split(delimiter) : Array.isArray(path) ? path : [path];
  let found: Value | undefined = data;
  for (const step of steps) {
    found = child(found, step);
    if (found === undefined) break;
  }
  return found;
}
