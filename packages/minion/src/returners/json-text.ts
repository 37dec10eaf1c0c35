import { dumpJson, escapeUnit } from '@brine/common/json/dump.ts';
import { textOrBytes } from '@brine/common/text/bytes.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict, Float, type Value } from '@brine/common/values/value.ts';

/** Some readers take these for line breaks, and a terminal may act on them. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}]/gu;

/** PostgreSQL holds neither a NUL nor half of a surrogate pair. */
export const storableText = (text: string): string => text.replace(/[\0\p{Cs}]/gu, '\ufffd');

function storable(value: Value, clean: (text: string) => string): Value {
  if (typeof value === 'string') return clean(value);
  if (value instanceof Float) return Number.isFinite(value.value) ? value : String(value.value);
  if (Array.isArray(value)) return value.map((one) => storable(one, clean));
  if (value instanceof Uint8Array) {
    const text = textOrBytes(value);
    return typeof text === 'string' ? clean(text) : Buffer.from(value).toString('base64');
  }
  if (!(value instanceof Dict)) return value;
  const keyOf = (key: Value): Value => storable(Array.isArray(key) ? str(key) : key, clean);
  return new Dict(Array.from(value, ([key, one]) => [keyOf(key), storable(one, clean)] as const));
}

/** Any value as one line of strict JSON. Binary data becomes base64, and NaN becomes text. */
export function jsonText(value: Value, clean = (text: string): string => text): string {
  return dumpJson(storable(value, clean)).replace(UNPRINTABLE, escapeUnit);
}
