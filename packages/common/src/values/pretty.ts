import { unlessInvalid } from '../errors/error.ts';
import { compare, compareText } from './compare.ts';
import { deepCopy } from './copy.ts';
import { repr } from './repr.ts';
import { Dict, Tuple, typeName, type Value } from './value.ts';

export interface PrettyOptions {
  readonly indent?: number;
  readonly width?: number;
  readonly sortKeys?: boolean;
}

/** Keys that have no order between them go by the names of their types. */
function compareKeys(a: Value, b: Value): number {
  return unlessInvalid(() => compare(a, b)) ?? compareText(typeName(a), typeName(b));
}

function sortInPlace(value: Value): void {
  if (Array.isArray(value)) value.forEach(sortInPlace);
  if (!(value instanceof Dict)) return;
  const entries = [...value].sort(([a], [b]) => compareKeys(a, b));
  value.clear();
  for (const [key, item] of entries) {
    sortInPlace(item);
    value.set(key, item);
  }
}

/** Text as adjacent literals that each fit `room`. The last must leave `reserved` free. */
function literals(text: string, room: number, reserved: number): string[] {
  const lines = text.split(/(?<=\n|\r(?!\n))/);
  return lines.flatMap((line, row) => {
    const words = line.match(/\S*\s*/g)?.slice(0, -1) ?? [];
    const pieces = [''];
    for (const [i, word] of words.entries()) {
      const last = row === lines.length - 1 && i === words.length - 1;
      const current = pieces.pop() ?? '';
      if (repr(current + word).length <= room - (last ? reserved : 0)) pieces.push(current + word);
      else pieces.push(...(current ? [current, word] : [word]));
    }
    return pieces.map((piece) => repr(piece));
  });
}

/** Python's `pprint.pformat`. */
export function pretty(root: Value, options: PrettyOptions = {}): string {
  const { indent: step = 1, width = 80, sortKeys = true } = options;

  /** `reserved` is the room needed after the value, for closing brackets and commas. */
  function format(value: Value, column: number, reserved: number): string {
    const flat = repr(value);
    if (flat.length <= width - column - reserved || value === '') return flat;
    if (typeof value === 'string') {
      const top = value === root ? 1 : 0;
      const pieces = literals(value, width - column - top, reserved + top);
      const joined = pieces.join(`\n${' '.repeat(column + top)}`);
      return top && pieces.length > 1 ? `(${joined})` : joined;
    }
    if (!(value instanceof Dict) && !Array.isArray(value)) return flat;
    const rows: (readonly [string, Value])[] = Array.isArray(value)
      ? value.map((item) => ['', item])
      : Array.from(value, ([key, item]) => [`${repr(key)}: `, item]);
    const close = value instanceof Tuple && rows.length === 1 ? ',)' : flat.slice(-1);
    const inner = column + step;
    const parts = rows.map(([label, item], i) => {
      const after = i === rows.length - 1 ? reserved + close.length : 1;
      return label + format(item, inner + label.length, after);
    });
    return flat.charAt(0).padEnd(step) + parts.join(`,\n${' '.repeat(inner)}`) + close;
  }

  const data = deepCopy(root);
  if (sortKeys) sortInPlace(data);
  return format(data, 0, 0);
}
