import { BrineError } from '../../errors/error.ts';
import { asBytes } from '../../python/encodings.ts';
import { asDict } from '../../python/expect.ts';
import { iterableOf, toList, unpack } from '../../python/sequences.ts';
import { show } from '../../python/show.ts';
import { type Builtins, define } from '../../python/signature.ts';
import { trim } from '../../python/text.ts';
import { Undefined } from '../../python/undefined.ts';
import { escapeHtml } from '../../text/html.ts';
import { Dict, truthy, type Value } from '../../values/value.ts';

function stripTags(html: string): string {
  // Not `import()`, because a filter that `map` can apply may not wait.
  const { decodeHTML } = require('entities/decode') as typeof import('entities/decode');
  const text = trim(html.replace(/<!--.*?-->/gs, '').replace(/<[^>]*>/g, ''));
  return decodeHTML(text.replace(/\s+/g, ' '));
}

function percentEncode(value: Value, unsafe: RegExp): string {
  const bytes = Buffer.from(asBytes(value instanceof Uint8Array ? value : show(value)));
  const hex = (byte: string): string => byte.charCodeAt(0).toString(16).padStart(2, '0');
  return bytes.toString('latin1').replace(unsafe, (byte) => `%${hex(byte).toUpperCase()}`);
}

function urlencode(value: Value): string {
  if (typeof value === 'string' || !iterableOf(value)) return percentEncode(value, /[^\w.~/-]/g);
  const pairs = value instanceof Dict ? [...value] : toList(value).map((pair) => unpack(pair, 2));
  const field = (part: Value): string => percentEncode(part, /[^\w.~ -]/g).replaceAll(' ', '+');
  return pairs.map((pair) => pair.map(field).join('=')).join('&');
}

function attributes(mapping: Dict): string[] {
  return Array.from(mapping)
    .filter(([, value]) => value !== null && !(value instanceof Undefined))
    .map(([key, value]) => {
      if (/[\s/>=]/.test(show(key)))
        throw new BrineError(`'${show(key)}' cannot name an attribute`);
      return `${escapeHtml(show(key))}="${escapeHtml(show(value))}"`;
    });
}

const escape = define('', (value) => escapeHtml(show(value)));

export const HTML_FILTERS: Builtins = {
  escape,
  e: escape,
  forceescape: escape,
  safe: define('', show),
  striptags: define('', (value) => stripTags(show(value))),
  urlencode: define('', urlencode),
  xmlattr: define('autospace?', (value, leadingSpace = true) => {
    const text = attributes(asDict(value)).join(' ');
    return truthy(leadingSpace) && text ? ` ${text}` : text;
  }),
};
