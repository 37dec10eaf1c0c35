import { BrineError } from '../errors/error.ts';
import { Float, magnitude, typeName, type Value } from '../values/value.ts';
import { toDouble } from './arithmetic.ts';
import { floatDigits } from './decimal.ts';
import { refusal } from './expect.ts';
import { checkLimit } from './limits.ts';
import { show } from './show.ts';
import { pad, repeat, substring } from './text.ts';

/** How to write one value, whether `%` or `format` asked. */
export interface Spec {
  readonly fill: string;
  readonly align: string | undefined;
  readonly sign: string | undefined;
  readonly alternate: boolean;
  readonly width: number;
  readonly grouping?: string;
  readonly precision: number | undefined;
  readonly type: string;
}

const SPEC = /^(?:(.)?([<>=^]))?([-+ ])?(#)?(0)?(\d+)?([,_])?(?:\.(\d+))?([a-zA-Z%])?$/su;
const RADIXES: Readonly<Record<string, number>> = { b: 2, o: 8, x: 16, X: 16 };

export function aligned(text: string, { fill, align, width }: Spec, otherwise = '<'): string {
  const side = align ?? otherwise;
  return pad(text, width, fill, (all) =>
    side === '<' ? 0 : side === '^' ? Math.floor(all / 2) : all,
  );
}

function grouped(digits: string, separator: string, size: number, width: number): string {
  checkLimit('text', width);
  const count = Math.max(digits.length, width - Math.floor((width - 1) / (size + 1)));
  const all = digits.padStart(count, '0');
  const groups = [all.slice(0, all.length % size || size)];
  for (let at = all.length % size || size; at < all.length; at += size) {
    groups.push(all.slice(at, at + size));
  }
  return groups.join(separator);
}

function signed(isNegative: boolean, prefix: string, body: string, spec: Spec): string {
  const head = (isNegative ? '-' : spec.sign === '-' ? '' : (spec.sign ?? '')) + prefix;
  let digits = body;
  if (spec.grouping) {
    const isDecimal = !RADIXES[spec.type];
    const whole = isDecimal ? (/^\d*/.exec(body)?.[0] ?? '') : body;
    const rest = body.slice(whole.length);
    const width =
      spec.fill === '0' && spec.align === '=' ? spec.width - head.length - rest.length : 0;
    if (whole) digits = grouped(whole, spec.grouping, isDecimal ? 3 : 4, width) + rest;
  }
  if (spec.align !== '=') return aligned(head + digits, spec, '>');
  return head + repeat(spec.fill, spec.width - head.length - digits.length) + digits;
}

export function formatInteger(value: bigint, spec: Spec): string {
  const radix = RADIXES[spec.type];
  const digits = (value < 0n ? -value : value).toString(radix);
  const body = repeat('0', (spec.precision ?? 0) - digits.length) + digits;
  const prefix = spec.alternate && radix ? `0${spec.type}` : '';
  return signed(value < 0n, prefix, spec.type === 'X' ? body.toUpperCase() : body, spec);
}

export function formatFloat(value: number, spec: Spec): string {
  const { type, precision, alternate } = spec;
  const style = type === '%' ? 'f' : type === 'n' ? 'g' : type.toLowerCase();
  const digits = floatDigits(
    Math.abs(value) * (type === '%' ? 100 : 1),
    style,
    precision,
    alternate,
  );
  const body = type === '%' ? `${digits}%` : /[EFG]/.test(type) ? digits.toUpperCase() : digits;
  return signed(value < 0 || Object.is(value, -0), '', body, spec);
}

export function characterOf(code: number | bigint): string {
  if (code < 0 || code > 0x10ffff) throw new BrineError(`${code} is not the code of a character`);
  return String.fromCodePoint(Number(code));
}

function parseSpec(text: string, isNumber: boolean): Spec | undefined {
  const match = SPEC.exec(text);
  if (!match) return undefined;
  const [, fill, align, sign, alternate, zero, width, grouping, precision, type = ''] = match;
  return {
    fill: fill ?? zero ?? ' ',
    align: align ?? (zero && isNumber ? '=' : undefined),
    sign,
    alternate: Boolean(alternate),
    width: Number(width ?? 0),
    grouping,
    precision: precision === undefined ? undefined : Number(precision),
    type,
  };
}

/** Undefined when the specification does not suit the value. */
function formatBySpec(value: Value, spec: Spec): string | undefined {
  const { type, precision, grouping, sign, alternate } = spec;
  if (typeof value === 'string') {
    const suits = /^s?$/.test(type) && !sign && !alternate && !grouping && spec.align !== '=';
    return suits ? aligned(substring(value, 0, precision), spec) : undefined;
  }
  const size = magnitude(value);
  if (size === undefined || (grouping && /[nc]/.test(type))) return undefined;
  if (/[eEfFgG%]/.test(type)) return formatFloat(toDouble(size), spec);
  if (value instanceof Float) return /^n?$/.test(type) ? formatFloat(value.value, spec) : undefined;
  if (precision !== undefined || (grouping === ',' && RADIXES[type])) return undefined;
  if (type === 'c') return sign || alternate ? undefined : aligned(characterOf(size), spec, '>');
  return /^[bdnoxX]?$/.test(type) ? formatInteger(BigInt(size), spec) : undefined;
}

/** Python's `format(value, specification)`. */
export function formatValue(value: Value, specification: string): string {
  if (specification === '') return show(value);
  const spec = parseSpec(specification, typeof value !== 'string');
  const text = spec && formatBySpec(value, spec);
  if (text !== undefined) return text;
  throw refusal(`the format '${specification}' does not suit a '${typeName(value)}'`, value);
}
