import { BrineError } from '../../errors/error.ts';
import { asInteger, asText } from '../../python/expect.ts';
import { percentFormat } from '../../python/percent-format.ts';
import { length } from '../../python/sequences.ts';
import { show } from '../../python/show.ts';
import { type Builtins, define } from '../../python/signature.ts';
import { strip } from '../../python/text-methods.ts';
import * as text from '../../python/text.ts';
import { type WrapOptions, wrapText } from '../../text/wrap.ts';
import { truthy, tuple, type Value } from '../../values/value.ts';

const TITLE_WORD = new RegExp(`[^-({[<${text.SPACE.slice(1)}+`, 'g');

function indent(value: Value, width: Value, first: boolean, blank: boolean): string {
  const margin = typeof width === 'string' ? width : text.repeat(' ', asInteger(width));
  const lines = text.splitLines(`${asText(value)}\n`);
  const isIndented = (line: string, i: number): boolean => (i === 0 ? first : blank || line !== '');
  return text.join(
    lines.map((line, i) => (isIndented(line, i) ? margin + line : line)),
    '\n',
  );
}

function truncate(
  value: Value,
  most: number,
  cutWords: boolean,
  end: string,
  leeway: number,
): Value {
  const room = most - text.textLength(end);
  if (room < 0 || leeway < 0) throw new BrineError('the length is too short for the ending');
  if (length(value) <= most + leeway) return value;
  const kept = text.substring(asText(value), 0, room);
  return (cutWords || !kept.includes(' ') ? kept : kept.slice(0, kept.lastIndexOf(' '))) + end;
}

function wordwrap(value: string, width: number, newline: string, options: WrapOptions): string {
  if (width < 1) throw new BrineError('the width must be at least 1');
  const wrap = (line: string): string => text.join(wrapText(line, width, options), newline);
  return text.join(text.splitLines(value).map(wrap), newline);
}

export const TEXT_FILTERS: Builtins = {
  string: define('', show),
  lower: define('', (value) => show(value).toLowerCase()),
  upper: define('', (value) => show(value).toUpperCase()),
  capitalize: define('', (value) => text.capitalize(show(value))),
  title: define('', (value) =>
    show(value).replace(
      TITLE_WORD,
      (word) => text.substring(word, 0, 1).toUpperCase() + text.substring(word, 1).toLowerCase(),
    ),
  ),
  trim: define('chars?', (value, characters = null) => strip(show(value), characters)),
  center: define('width?', (value, width = 80) => text.center(show(value), asInteger(width))),
  replace: define('old new count?', (value, old, replacement, count = null) =>
    text.replace(show(value), show(old), show(replacement), asInteger(count ?? -1)),
  ),
  indent: define('width? first? blank?', (value, width = 4, first = false, blank = false) =>
    indent(value, width, truthy(first), truthy(blank)),
  ),
  truncate: define(
    'length? killwords? end? leeway?',
    (value, most = 255, cutWords = false, end = '...', leeway = null) =>
      truncate(value, asInteger(most), truthy(cutWords), asText(end), asInteger(leeway ?? 5)),
  ),
  wordwrap: define(
    'width? break_long_words? wrapstring? break_on_hyphens?',
    (value, width = 79, breaksWords = true, newline = null, breaksAtHyphens = true) => {
      const options = {
        breakLongWords: truthy(breaksWords),
        breakOnHyphens: truthy(breaksAtHyphens),
      };
      return wordwrap(asText(value), asInteger(width), asText(newline ?? '\n'), options);
    },
  ),
  wordcount: define(
    '',
    (value) => show(value).match(text.unicodePattern('[\\p{L}\\p{N}_]+', 'g'))?.length ?? 0,
  ),
  format(value, args, kwargs) {
    if (args.length > 0 && kwargs?.size) {
      throw new BrineError('format takes positional arguments or keywords, not both');
    }
    return percentFormat(show(value), kwargs?.size ? kwargs : tuple(args));
  },
};
