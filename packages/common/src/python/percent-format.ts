import { BrineError } from '../errors/error.ts';
import { escapeCharacter, repr } from '../values/repr.ts';
import { Dict, Float, magnitude, Tuple, type Value } from '../values/value.ts';
import { toDouble } from './arithmetic.ts';
import { Range } from './collections.ts';
import { asDict, asInteger, refusal, wrongType } from './expect.ts';
import { aligned, characterOf, formatFloat, formatInteger, type Spec } from './format-spec.ts';
import { truncate } from './numbers.ts';
import { checkExtent, show } from './show.ts';
import { substring, textLength } from './text.ts';
import { Undefined } from './undefined.ts';

const FIELD = /%(?:\(([^)]*)\))?([-+ #0]*)(\*|\d+)?(?:\.(\*|\d*))?[hlL]?(.?)/gs;

/** The conversions `s`, `r` and `a`. */
export function convert(value: Value, conversion: string): string {
  if (conversion === 's') return show(value);
  const text = repr(checkExtent(value));
  return conversion === 'r' ? text : text.replace(/[^\0-\x7f]/gu, escapeCharacter);
}

function formatField(value: Value, spec: Spec): string {
  const { type } = spec;
  if ('srac'.includes(type)) {
    const spaced = { ...spec, fill: ' ' };
    if (type !== 'c')
      return aligned(substring(convert(value, type), 0, spec.precision), spaced, '>');
    const isCharacter = typeof value === 'string' && textLength(value) === 1;
    return aligned(isCharacter ? value : characterOf(asInteger(value)), spaced, '>');
  }
  if (!'diuoxXeEfFgG'.includes(type)) throw new BrineError(`'%${type}' is not a format`);
  const size = magnitude(value);
  if (size === undefined) throw wrongType(`a number for %${type}`, value);
  if ('eEfFgG'.includes(type)) return formatFloat(toDouble(size), spec);
  if (value instanceof Float && 'oxX'.includes(type))
    throw wrongType(`an integer for %${type}`, value);
  return formatInteger(BigInt(value instanceof Float ? truncate(value.value) : size), spec);
}

/** Python's `text % values`. */
export function percentFormat(text: string, values: Value): string {
  const queue = values instanceof Tuple ? values.slice() : [values];
  const next = (): Value => {
    const value = queue.shift();
    if (value === undefined) throw new BrineError('not enough values for the format');
    return value;
  };
  const named = (key: string): Value => {
    const value = asDict(values).get(key);
    if (value === undefined) throw new BrineError(`'${key}' is not a key of the mapping`);
    queue.length = 0;
    return value;
  };
  const amount = (written: string): number =>
    written === '*' ? asInteger(next()) : Number(written);
  const result = text.replace(FIELD, (field, ...groups: (string | undefined)[]) => {
    if (field === '%%') return '%';
    const [key, flags = '', widthText = '', precisionText, type] = groups;
    if (!type) throw new BrineError("the format ends in a lone '%'");
    const width = amount(widthText);
    const precision = precisionText === undefined ? undefined : Math.max(0, amount(precisionText));
    const align = flags.includes('-') || width < 0 ? '<' : flags.includes('0') ? '=' : '>';
    return formatField(key === undefined ? next() : named(key), {
      fill: align === '=' ? '0' : ' ',
      align,
      sign: ['+', ' '].find((sign) => flags.includes(sign)),
      alternate: flags.includes('#'),
      width: Math.abs(width),
      precision,
      type,
    });
  });
  // Python lets a value go unused if it could have been a mapping.
  const mayGoUnused = [Dict, Array, Uint8Array, Range, Undefined].some(
    (kind) => values instanceof kind,
  );
  if (queue.length === 0 || (mayGoUnused && !(values instanceof Tuple))) return result;
  throw refusal('more values than the format has places for', ...queue);
}
