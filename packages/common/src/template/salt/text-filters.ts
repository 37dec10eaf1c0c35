import { posix } from 'node:path';
import { BrineError, unlessInvalid } from '../../errors/error.ts';
import { power } from '../../python/arithmetic.ts';
import { encode } from '../../python/encodings.ts';
import { asText, wrongType } from '../../python/expect.ts';
import { parseInteger, toFloat, truncate } from '../../python/numbers.ts';
import { multiply } from '../../python/operators.ts';
import { toList } from '../../python/sequences.ts';
import { show } from '../../python/show.ts';
import { type Builtins, define, variadic } from '../../python/signature.ts';
import { capitalize, isSpace, trim, unicodePattern } from '../../python/text.ts';
import { compilePattern } from '../../regex/pattern.ts';
import { matchesGlob } from '../../text/glob.ts';
import { str } from '../../values/repr.ts';
import { Dict, Float, magnitude, truthy, type Value } from '../../values/value.ts';

const UNITS = 'bkmgtpezy';

function shellQuote(value: Value): string {
  if (value !== false && magnitude(value) !== undefined) return str(value);
  if (!truthy(value)) return "''";
  const text = asText(value);
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'"'"'`)}'`;
}

function toNumber(value: Value): Value {
  if (typeof value === 'string') return parseInteger(value) ?? toFloat(value) ?? value;
  if (value instanceof Float) return truncate(value.value);
  const size = magnitude(value);
  if (size === undefined) throw wrongType('text or a number', value);
  return size;
}

/** `10MB` as bytes. As in Salt, a size that cannot be read is 0. */
function humanToBytes(size: string, defaultUnit: string, isMetric: boolean): Value {
  const [, digits = '', written] = /^([\d.]*)\s*(.*)$/.exec(trim(size)) ?? [];
  const unit = (written || defaultUnit).toLowerCase();
  const amount = toNumber(digits);
  if (typeof amount === 'string' || !/^(b|[kmgtpezy](i?b)?)$/.test(unit)) return 0;
  const base = isMetric && /^.b$/.test(unit) ? 1000 : 1024;
  return toNumber(multiply(amount, power(base, UNITS.indexOf(unit.charAt(0)))));
}

function matchesGlobOrPattern(text: string, expression: string): boolean {
  if (matchesGlob(expression, text)) return true;
  // A glob such as `*.conf` is not a pattern.
  return unlessInvalid(() => compilePattern(`\\A${expression}\\Z`).match(text)) !== undefined;
}

function isListed(value: Value, list: Value): boolean {
  const expressions = typeof list === 'string' ? [list] : toList(list);
  return expressions.some((expression) => matchesGlobOrPattern(asText(value), asText(expression)));
}

function toCamelCase(text: string, startsUpper: boolean): string {
  const words = text.split('_');
  return words.map((word, i) => (i > 0 || startsUpper ? capitalize(word) : word)).join('');
}

/** The rows of the `mysql` client's table, by one column. */
function tableRows(lines: string[], key: Value): Dict {
  const [header = [], ...rows] = lines
    .filter((line) => line !== '' && !line.startsWith('+'))
    .map((line) => line.split('|').slice(1, -1));
  const table = new Dict();
  for (const cells of rows) {
    const row = new Dict(header.map((name, i) => [trim(name), toNumber(trim(cells[i] ?? ''))]));
    const id = row.get(key);
    if (id === undefined) throw new BrineError(`the table has no column '${show(key)}'`);
    table.set(id, row);
  }
  return table;
}

/** A later part that starts with `/` does not start again from the root. */
function joinPath(parts: Value[]): string {
  const normal = parts.map((part) => posix.normalize(asText(part, 'a part of a path')));
  return posix.join(...normal).replace(/(?<=.)\/$/, '');
}

export const SALT_TEXT_FILTERS: Builtins = {
  quote: define('', shellQuote),
  to_num: define('', toNumber),
  str_to_num: define('', toNumber),
  to_bytes: define('encoding? errors?', (value, encoding = null, errors = 'strict') =>
    value instanceof Uint8Array
      ? value
      : encode(asText(value), asText(encoding ?? 'utf-8'), asText(errors)),
  ),
  is_hex: define('', (value) => typeof value === 'string' && parseInteger(value, 16) !== undefined),
  contains_whitespace: define('', (value) => isSpace(asText(value))),
  human_to_bytes: define('default_unit? handle_metric?', (size, unit = 'B', isMetric = false) =>
    humanToBytes(show(size), asText(unit), truthy(isMetric)),
  ),
  check_whitelist_blacklist: define(
    'whitelist? blacklist?',
    (value, allowed = null, refused = null) =>
      !(truthy(refused) && isListed(value, refused)) &&
      (!truthy(allowed) || isListed(value, allowed)),
  ),
  to_snake_case: define('', (value) =>
    asText(value)
      .replace(unicodePattern('(?<=\\p{Ll})(?=\\p{Lu})|(?<=.)(?=\\p{Lu}\\p{Ll})', 'gs'), '_')
      .toLowerCase(),
  ),
  to_camelcase: define('uppercamel?', (value, startsUpper = false) =>
    toCamelCase(asText(value), truthy(startsUpper)),
  ),
  mysql_to_dict: define('key', (lines, key) =>
    tableRows(
      toList(lines).map((line) => asText(line)),
      key,
    ),
  ),
  path_join: variadic('use_posixpath?', joinPath),
};
