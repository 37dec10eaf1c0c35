import { BrineError } from '../errors/error.ts';
import { textOrBytes } from '../text/bytes.ts';
import { compare } from '../values/compare.ts';
import { MAX_DEPTH, TOO_DEEP } from '../values/limits.ts';
import { floatRepr } from '../values/repr.ts';
import { Dict, Float, Opaque, typeName, type Scalar, type Value } from '../values/value.ts';

export interface JsonOptions {
  /** Spaces, or the text, for each level. Without it the result is one line. */
  readonly indent?: number | string | null;
  readonly sortKeys?: boolean;
  /** Escape everything outside ASCII. Off unless given, as in Salt. */
  readonly ensureAscii?: boolean;
  /** Write values of bytes that are not UTF-8 text in base64, where they would be an error. */
  readonly base64?: boolean;
  /** What follows an item, and what follows a key. */
  readonly separators?: readonly [string, string] | null;
}

function bytesAsText(bytes: Uint8Array, base64 = false): string {
  const text = textOrBytes(bytes);
  if (typeof text === 'string') return text;
  if (base64) return Buffer.from(bytes).toString('base64');
  throw new BrineError('bytes that are not UTF-8 text cannot be written as JSON');
}

function bareText(value: Scalar): string {
  if (value instanceof Uint8Array) return bytesAsText(value);
  if (!(value instanceof Float)) return String(value);
  return Number.isFinite(value.value) ? floatRepr(value.value) : String(value.value);
}

function keyText(key: Value): string {
  if (typeof key === 'string') return key;
  if (key instanceof Opaque) return keyText(key.toData());
  if (key instanceof Dict || Array.isArray(key)) {
    throw new BrineError(`a JSON key cannot be a ${typeName(key)}`);
  }
  return bareText(key);
}

export const escapeUnit = (unit: string): string =>
  `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** The text that Python's `json.dumps` writes. Bytes are written as the text that they hold. */
export function dumpJson(value: Value, options: JsonOptions = {}): string {
  const { indent, sortKeys, ensureAscii } = options;
  const step = typeof indent === 'number' ? ' '.repeat(Math.max(0, indent)) : (indent ?? null);
  const [comma, colon] = options.separators ?? [step === null ? ', ' : ',', ': '];

  function quote(text: string): string {
    const quoted = JSON.stringify(text);
    return ensureAscii ? quoted.replace(/[^ -~]/g, escapeUnit) : quoted;
  }

  /** `margin` is what starts a line at this depth. */
  function write(item: Value, depth: number, margin: string): string {
    if (typeof item === 'string') return quote(item);
    if (typeof item !== 'object') return String(item);
    const isMapping = item instanceof Dict;
    if (!isMapping && !Array.isArray(item)) {
      if (item instanceof Opaque) return write(item.toData(), depth, margin);
      return item instanceof Uint8Array ? quote(bytesAsText(item, options.base64)) : bareText(item);
    }
    if (depth >= MAX_DEPTH) throw new BrineError(`${TOO_DEEP}, or contains itself`);
    const inner = margin + (step ?? '');
    const parts = isMapping
      ? pairs(item, depth + 1, inner)
      : item.map((one) => write(one, depth + 1, inner));
    const body = parts.length > 0 ? inner + parts.join(comma + inner) + margin : '';
    return isMapping ? `{${body}}` : `[${body}]`;
  }

  function pairs(mapping: Dict, depth: number, margin: string): string[] {
    const parts: string[] = [];
    const ordered = sortKeys ? new Map([...mapping].sort(([a], [b]) => compare(a, b))) : mapping;
    ordered.forEach((item, key) =>
      parts.push(quote(keyText(key)) + colon + write(item, depth, margin)),
    );
    return parts;
  }

  return write(value, 0, step === null ? '' : '\n');
}
