import * as z from 'zod';
import { str } from '@brine/common/values/repr.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue } from '@brine/common/values/schemas.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';

function itemsOf(value: Value): Value[] {
  if (Array.isArray(value)) return value;
  if (value instanceof Dict) return [value];
  return value === null
    ? []
    : str(value)
        .split(/\s*,\s*/)
        .filter(Boolean);
}

export const items = takes('a list, or text with commas', anyValue.transform(itemsOf));
export const names = items.transform((list) => list.map(str));
export const someNames = names.pipe(z.array(z.string()).min(1, 'expected the name of an SLS'));
