// Values as JSON, with a tag on whatever JSON would lose. runtime/brine_bridge/wire.py is the other end.
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { MAX_DEPTH, TOO_DEEP } from '@brine/common/values/limits.ts';
import { OrderedDict } from '@brine/common/values/ordered.ts';
import { floatRepr } from '@brine/common/values/repr.ts';
import { Dict, Float, integer, Opaque, tuple, Tuple } from '@brine/common/values/value.ts';
import type { Value } from '@brine/common/values/value.ts';

function tagged(value: Value, depth: number): unknown {
  if (typeof value === 'bigint') return { int: value.toString() };
  if (typeof value !== 'object' || value === null) return value;
  if (depth > MAX_DEPTH) throw new BrineError(`${TOO_DEEP}, or contains itself`);
  if (value instanceof Float) return { float: floatRepr(value.value) };
  if (value instanceof Uint8Array) return { bytes: Buffer.from(value).toString('hex') };
  if (value instanceof Opaque) return tagged(value.toData(), depth + 1);
  const inner = (item: Value): unknown => tagged(item, depth + 1);
  if (value instanceof Dict) return { dict: Array.from(value, (pair) => pair.map(inner)) };
  return value instanceof Tuple ? { tuple: value.map(inner) } : value.map(inner);
}

export const encodeLine = (value: Value): string => JSON.stringify(tagged(value, 0));

/** JSON.parse revives from the inside out, so whatever lies within a tag is already a value. */
const text = z.string();
const items = z.custom<Value[]>(Array.isArray);
const pairs = z.custom<[Value, Value][]>(Array.isArray);

const TAGS = new Map<string, (body: unknown) => Value>([
  ['int', (body) => integer(BigInt(text.parse(body)))],
  ['float', (body) => new Float(Number(text.parse(body).replace('inf', 'Infinity')))],
  ['bytes', (body) => new Uint8Array(Buffer.from(text.parse(body), 'hex'))],
  ['tuple', (body) => tuple(items.parse(body))],
  ['dict', (body) => new Dict(pairs.parse(body))],
  ['ordered', (body) => new OrderedDict(pairs.parse(body))],
]);

function untagged(_: string, parsed: unknown): unknown {
  if (typeof parsed !== 'object' || parsed === null || Array.isArray(parsed)) return parsed;
  const [[tag, body] = ['', null]] = Object.entries(parsed);
  const revive = TAGS.get(tag);
  if (!revive) throw new BrineError(`Python sent a value with the unknown tag '${tag}'`);
  return revive(body);
}

export const decodeLine = (line: string): unknown => JSON.parse(line, untagged);
