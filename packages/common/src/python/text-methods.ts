import { BrineError } from '../errors/error.ts';
import { Dict, truthy, Tuple, tuple, type Value } from '../values/value.ts';
import { braceFormat } from './brace-format.ts';
import { valueOr } from './dict-methods.ts';
import { encode } from './encodings.ts';
import { asDict, asInteger, asText } from './expect.ts';
import { toList } from './sequences.ts';
import { type Builtin, type Builtins, define } from './signature.ts';
import * as text from './text.ts';

const WORD = new RegExp(`[^${text.SPACE.slice(1)}+`, 'g');

type Method = Builtin<string>;

export function strip(self: string, characters: Value, trim = text.trim): string {
  if (characters === null) return trim(self);
  const dropped = new Set(asText(characters));
  return trim(self, (character) => dropped.has(character));
}

function asSeparator(value: Value): string {
  if (value === '') throw new BrineError('the separator is empty');
  return asText(value, 'the separator');
}

function split(self: string, separator: Value, most: number): string[] {
  if (separator === null) {
    const words = Array.from(self.matchAll(WORD));
    const rest = words[most];
    const kept = (rest ? words.slice(0, most) : words).map(([word]) => word);
    return rest ? [...kept, self.slice(rest.index)] : kept;
  }
  const glue = asSeparator(separator);
  const parts = self.split(glue);
  if (most >= 0 && parts.length > most) parts.push(parts.splice(most).join(glue));
  return parts;
}

const backwards = (part: string): string => Array.from(part).reverse().join('');

function splitFromRight(self: string, separator: Value, most: number): string[] {
  const glue = separator === null ? null : backwards(asSeparator(separator));
  return split(backwards(self), glue, most).map(backwards).reverse();
}

function partition(self: string, separator: string, at: number): Value {
  return tuple([self.slice(0, at), separator, self.slice(at + separator.length)]);
}

/** A method that looks within `self[start:end]`. The part is undefined when start lies past end. */
function within(run: (part: string | undefined, sought: Value, offset: number) => Value): Method {
  return define('sub start? end?', (self, sought, start = null, end = null) => {
    if (start === null && end === null) return run(self, sought, 0);
    const size = text.textLength(self);
    const fromStart = (index: number): number => (index < 0 ? Math.max(0, index + size) : index);
    const from = fromStart(asInteger(start ?? 0));
    const to = Math.min(size, fromStart(asInteger(end ?? size)));
    return run(from > to ? undefined : text.substring(self, from, to), sought, from);
  });
}

function finder(direction: 'indexOf' | 'lastIndexOf', mustFind: boolean): Method {
  return within((part, sought, offset) => {
    const wanted = asText(sought);
    const at = part?.[direction](wanted) ?? -1;
    if (part !== undefined && at >= 0) return offset + text.textLength(part.slice(0, at));
    if (mustFind) throw new BrineError('the substring was not found');
    return -1;
  });
}

function affix(side: 'startsWith' | 'endsWith'): Method {
  return within((part, sought) =>
    (sought instanceof Tuple ? sought : [sought]).some((choice) => {
      const wanted = asText(choice, 'the start or end (or a tuple of them)');
      return part?.[side](wanted);
    }),
  );
}

function padder(pad: (self: string, width: number, fill: string) => string): Method {
  return define('width fillchar?', (self, width, fill = ' ') =>
    pad(self, asInteger(width), asText(fill)),
  );
}

function expandTabs(self: string, size: number): string {
  let column = 0;
  return self.replace(/\t|[\r\n]|[^\t\r\n]+/g, (run) => {
    const shown = run === '\t' ? text.repeat(' ', size > 0 ? size - (column % size) : 0) : run;
    column = run === '\n' || run === '\r' ? 0 : column + text.textLength(shown);
    return shown;
  });
}

function translationTable(from: Value, to?: Value, dropped: Value = ''): Dict {
  const code = (key: Value): Value => (typeof key === 'string' ? (key.codePointAt(0) ?? key) : key);
  if (to === undefined) return new Dict(Array.from(asDict(from), ([key, to]) => [code(key), to]));
  const [keys, values] = [Array.from(asText(from), code), Array.from(asText(to), code)];
  if (keys.length !== values.length) throw new BrineError('the two texts must be equally long');
  const table = new Dict(keys.map((key, i) => [key, values[i] ?? null]));
  for (const character of asText(dropped)) table.set(code(character), null);
  return table;
}

function translate(self: string, table: Dict): string {
  const parts = Array.from(self, (character) => {
    const to = valueOr(table, character.codePointAt(0) ?? 0, character) ?? '';
    return typeof to === 'number' ? String.fromCodePoint(to) : asText(to);
  });
  return text.join(parts, '');
}

const matches = (source: string): Method =>
  define('', (self) => text.unicodePattern(source).test(self));
const title = (self: string): string =>
  self.replace(text.unicodePattern('\\p{Cased}+', 'g'), text.capitalize);
const hasCase = (self: string): boolean => text.unicodePattern('\\p{Cased}').test(self);
export const isLower = (self: string): boolean =>
  hasCase(self) && !text.unicodePattern('[\\p{Uppercase}\\p{Lt}]').test(self);
export const isUpper = (self: string): boolean =>
  hasCase(self) && !text.unicodePattern('[\\p{Lowercase}\\p{Lt}]').test(self);

export const TEXT_METHODS: Builtins<string> = {
  lower: define('', (self) => self.toLowerCase()),
  upper: define('', (self) => self.toUpperCase()),
  casefold: define('', (self) => self.replace(/[^ı]/gu, (c) => c.toUpperCase().toLowerCase())),
  capitalize: define('', text.capitalize),
  title: define('', title),
  swapcase: define('', (self) =>
    self.replace(
      text.unicodePattern('(\\p{Uppercase}+)|\\p{Lowercase}+', 'g'),
      (run, upper?: string) => (upper ? run.toLowerCase() : run.toUpperCase()),
    ),
  ),
  strip: define('chars?', (self, characters = null) => strip(self, characters)),
  lstrip: define('chars?', (self, characters = null) => strip(self, characters, text.trimStart)),
  rstrip: define('chars?', (self, characters = null) => strip(self, characters, text.trimEnd)),
  removeprefix: define('prefix', (self, prefix) =>
    self.startsWith(asText(prefix)) ? self.slice(asText(prefix).length) : self,
  ),
  removesuffix: define('suffix', (self, suffix) =>
    self.endsWith(asText(suffix)) ? self.slice(0, self.length - asText(suffix).length) : self,
  ),
  split: define('sep? maxsplit?', (self, separator = null, most = -1) =>
    split(self, separator, asInteger(most)),
  ),
  rsplit: define('sep? maxsplit?', (self, separator = null, most = -1) =>
    splitFromRight(self, separator, asInteger(most)),
  ),
  splitlines: define('keepends?', (self, keep = false) => text.splitLines(self, truthy(keep))),
  partition: define('sep', (self, separator) => {
    const at = self.indexOf(asSeparator(separator));
    return at < 0 ? tuple([self, '', '']) : partition(self, asText(separator), at);
  }),
  rpartition: define('sep', (self, separator) => {
    const at = self.lastIndexOf(asSeparator(separator));
    return at < 0 ? tuple(['', '', self]) : partition(self, asText(separator), at);
  }),
  join: define('iterable', (self, items) =>
    text.join(
      toList(items).map((item) => asText(item, 'an item to join')),
      self,
    ),
  ),
  replace: define('old new count?', (self, old, replacement, count = -1) =>
    text.replace(self, asText(old), asText(replacement), asInteger(count)),
  ),
  startswith: affix('startsWith'),
  endswith: affix('endsWith'),
  find: finder('indexOf', false),
  rfind: finder('lastIndexOf', false),
  index: finder('indexOf', true),
  rindex: finder('lastIndexOf', true),
  count: within((part, sought) => {
    const wanted = asText(sought);
    if (part === undefined) return 0;
    return wanted === '' ? text.textLength(part) + 1 : part.split(wanted).length - 1;
  }),
  center: padder(text.center),
  ljust: padder((self, width, fill) => text.pad(self, width, fill, () => 0)),
  rjust: padder((self, width, fill) => text.pad(self, width, fill, (padding) => padding)),
  zfill: define('width', (self, width) => {
    const zeros = text.repeat('0', asInteger(width) - text.textLength(self));
    return self.replace(/^[-+]?/, (sign) => sign + zeros);
  }),
  expandtabs: define('tabsize?', (self, size = 8) => expandTabs(self, asInteger(size))),
  maketrans: define('x y? z?', (_, from, to?: Value, dropped?: Value) =>
    translationTable(from, to, dropped),
  ),
  translate: define('table', (self, table) => translate(self, asDict(table))),
  encode: define('encoding? errors?', (self, encoding = 'utf-8', errors = 'strict') =>
    encode(self, asText(encoding), asText(errors)),
  ),
  format: (self, args, kwargs, frame) => braceFormat(self, args, kwargs, frame),
  format_map: define('mapping', function (self, mapping) {
    return braceFormat(self, [], asDict(mapping), this);
  }),
  isalnum: matches('^[\\p{L}\\p{N}]+$'),
  isalpha: matches('^\\p{L}+$'),
  isascii: matches('^[\\0-\\x7f]*$'),
  isdecimal: matches('^\\p{Nd}+$'),
  isdigit: matches('^[\\p{Nd}²³¹⁰⁴-⁹₀-₉①-⑨]+$'),
  isnumeric: matches('^[\\p{N}〇一二三四五六七八九十百千万]+$'),
  isidentifier: matches('^[\\p{XID_Start}_]\\p{XID_Continue}*$'),
  isprintable: define('', (self) => !text.unicodePattern('(?! )[\\p{C}\\p{Z}]').test(self)),
  isspace: matches(`^${text.SPACE}+$`),
  islower: define('', isLower),
  isupper: define('', isUpper),
  istitle: define('', (self) => hasCase(self) && title(self) === self),
};
