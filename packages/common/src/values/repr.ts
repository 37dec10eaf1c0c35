import { Dict, Float, Opaque, Tuple, type Value } from './value.ts';

const ESCAPES: Readonly<Record<string, string>> = {
  '\\': '\\\\',
  '\n': '\\n',
  '\r': '\\r',
  '\t': '\\t',
};
const NOT_PLAIN_IN_TEXT = /[\\'\p{C}\p{Z}]/gu;
const NOT_PLAIN_IN_BYTES = /[\\']|[^ -~]/g;

/** Python's shortest form of a float: `1.0`, `1e+16`, `1.5e-07`. */
export function floatRepr(value: number): string {
  if (Number.isNaN(value)) return 'nan';
  if (!Number.isFinite(value)) return value > 0 ? 'inf' : '-inf';
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  const size = Math.abs(value);
  if (size >= 1e16 || size < 1e-4) return value.toExponential().replace(/e(.)(\d)$/, 'e$10$2');
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

/** A character as Python escapes it: `\x00`, `\u2028` or `\U000e0001`. */
export function escapeCharacter(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const [letter, width] = code < 0x100 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
  return `\\${letter}${code.toString(16).padStart(width, '0')}`;
}

function quote(text: string, notPlain: RegExp): string {
  const mark = text.includes("'") && !text.includes('"') ? '"' : "'";
  const body = text.replace(notPlain, (character) => {
    if (character === ' ') return character;
    if (character === "'") return mark === "'" ? "\\'" : character;
    return ESCAPES[character] ?? escapeCharacter(character);
  });
  return mark + body + mark;
}

function containerRepr(value: Dict | Value[], open: Set<Value>, forYaml: boolean): string {
  if (open.has(value)) return value instanceof Dict ? '{...}' : '[...]';
  open.add(value);
  const parts =
    value instanceof Dict
      ? Array.from(value, ([key, item]) => `${repr(key, open)}: ${repr(item, open, forYaml)}`)
      : value.map((item) => repr(item, open, forYaml));
  open.delete(value);
  const body = parts.join(', ');
  if (value instanceof Tuple) return value.length === 1 ? `(${body},)` : `(${body})`;
  return value instanceof Dict ? `{${body}}` : `[${body}]`;
}

/**
 * Python's `repr`. `open` holds the containers being printed, so that a cycle ends. With `forYaml`,
 * text of several lines takes double quotes, in which YAML too reads `\n` as a line break.
 */
export function repr(value: Value, open?: Set<Value>, forYaml = false): string {
  if (forYaml && typeof value === 'string' && value.includes('\n')) return JSON.stringify(value);
  if (typeof value === 'string') return quote(value, NOT_PLAIN_IN_TEXT);
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (value === null) return 'None';
  if (typeof value !== 'object') return String(value);
  if (value instanceof Float) return floatRepr(value.value);
  if (value instanceof Opaque) return value.repr();
  if (value instanceof Uint8Array) {
    return `b${quote(Buffer.from(value).toString('latin1'), NOT_PLAIN_IN_BYTES)}`;
  }
  return containerRepr(value, open ?? new Set(), forYaml);
}

/** Python's `str`. */
export function str(value: Value): string {
  if (typeof value === 'string') return value;
  return value instanceof Opaque ? value.text() : repr(value);
}
