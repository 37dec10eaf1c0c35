import { BrineError } from '../errors/error.ts';
import { checkLimit } from './limits.ts';

/** Python's whitespace, as a class for a regular expression. */
export const SPACE =
  '[\\t-\\r\\x1c-\\x20\\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000]';
const ONE_SPACE = new RegExp(SPACE);
const SURROGATE = /[\ud800-\udfff]/;
const LINE = /([^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*)(\r\n|[^]|$)/g;
const DIGRAPH_TITLES = 'ǅǈǋǲ';

const unicodePatterns = new Map<string, RegExp>();

/** A pattern with Unicode classes, built on first use. As literals they cost every start 5 ms. */
export function unicodePattern(source: string, flags = ''): RegExp {
  const pattern = unicodePatterns.get(flags + source) ?? new RegExp(source, `${flags}u`);
  unicodePatterns.set(flags + source, pattern);
  return pattern;
}

export const isSpace = (character: string): boolean => ONE_SPACE.test(character);

/** Text indexed as Python does, by code point. Nearly always that is the text itself. */
export function characters(text: string): string | string[] {
  return SURROGATE.test(text) ? Array.from(text) : text;
}

export const textLength = (text: string): number => characters(text).length;

export function substring(text: string, start: number, end?: number): string {
  const part = characters(text).slice(start, end);
  return typeof part === 'string' ? part : part.join('');
}

export function trimStart(text: string, drops = isSpace): string {
  const all = characters(text);
  let start = 0;
  while (start < all.length && drops(all[start] ?? '')) start += 1;
  return substring(text, start);
}

export function trimEnd(text: string, drops = isSpace): string {
  const all = characters(text);
  let end = all.length;
  while (end > 0 && drops(all[end - 1] ?? '')) end -= 1;
  return substring(text, 0, end);
}

export const trim = (text: string, drops = isSpace): string =>
  trimStart(trimEnd(text, drops), drops);

export function splitLines(text: string, keepEnds = false): string[] {
  const lines = Array.from(text.matchAll(LINE)).filter(([whole]) => whole !== '');
  return lines.map(([whole, line = '']) => (keepEnds ? whole : line));
}

export function repeat(text: string, count: number): string {
  if (count <= 0 || text === '') return '';
  checkLimit('text', text.length * count);
  return text.repeat(count);
}

export function join(parts: readonly string[], separator: string): string {
  checkLimit(
    'text',
    parts.reduce((sum, part) => sum + part.length + separator.length, -separator.length),
  );
  return parts.join(separator);
}

/** Pads to `width`. `leftShare` says how much of the padding goes on the left. */
export function pad(
  text: string,
  width: number,
  fill: string,
  leftShare: (padding: number) => number,
): string {
  if (textLength(fill) !== 1) throw new BrineError('the fill must be exactly one character');
  const padding = Math.max(0, width - textLength(text));
  const left = leftShare(padding);
  return repeat(fill, left) + text + repeat(fill, padding - left);
}

/** An odd space goes left when the width is odd, as in Python. */
export function center(text: string, width: number, fill = ' '): string {
  return pad(text, width, fill, (padding) => Math.floor(padding / 2) + (padding & width & 1));
}

export function replace(text: string, old: string, replacement: string, count = -1): string {
  const parts = old === '' ? ['', ...text, ''] : text.split(old);
  if (count < 0 || count >= parts.length - 1) return join(parts, replacement);
  const rest = parts.splice(count).join(old);
  return join([...parts, rest], replacement);
}

export function capitalize(text: string): string {
  const [first = ''] = text;
  const upper = first.toUpperCase();
  const digraph = Array.from(DIGRAPH_TITLES).find((title) => title.toUpperCase() === upper);
  const head = digraph ?? substring(upper, 0, 1) + substring(upper, 1).toLowerCase();
  return head + text.toLowerCase().slice(first.toLowerCase().length);
}
