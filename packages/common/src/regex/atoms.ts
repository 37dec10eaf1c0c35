import type { Cursor } from './cursor.ts';
import type { Atom, PatternFlags } from './syntax.ts';

type Range = readonly [number, number];

/** The members of `\d`, `\s` and `\w`: in all of Unicode, then in ASCII. */
const CATEGORIES: Readonly<Record<string, readonly [string, string]>> = {
  d: [String.raw`\p{Nd}`, '0-9'],
  s: [String.raw`\p{White_Space}\x1c-\x1f`, String.raw`\t-\r `],
  w: [String.raw`\p{L}\p{N}_`, 'a-zA-Z0-9_'],
};
const ANY = String.raw`[\s\S]`;
const [UPPER, LOWER] = [0x41, 0x61];

const codeOf = (character: string): number => character.codePointAt(0) ?? 0;
const spell = (code: number): string => `\\u{${code.toString(16)}}`;
const assertion = (source: string): Atom => ({ kind: 'atom', source, width: 0 });

function members(letter: string, flags: PatternFlags): string {
  return CATEGORIES[letter.toLowerCase()]?.[flags.ascii ? 1 : 0] ?? '';
}

/** The ASCII letters of a range, in their other case. */
function otherCase([low, high]: Range): Range[] {
  return [UPPER, LOWER].flatMap((first): Range[] => {
    const [from, to] = [Math.max(low, first), Math.min(high, first + 25)];
    return from <= to ? [[from ^ 0x20, to ^ 0x20]] : [];
  });
}

function setOf(ranges: Range[], categories: string[], negated: boolean, flags: PatternFlags): Atom {
  const all = flags.ignoreCase && flags.ascii ? [...ranges, ...ranges.flatMap(otherCase)] : ranges;
  const listed = [
    ...all.map(([low, high]) => (low === high ? spell(low) : `${spell(low)}-${spell(high)}`)),
    ...categories.filter((letter) => letter >= 'a').map((letter) => members(letter, flags)),
  ].join('');
  // JavaScript cannot nest a negated set in a set, so `\W`, `\S` and `\D` are alternatives.
  const others = categories.filter((letter) => letter < 'a').map((c) => `[^${members(c, flags)}]`);
  const source =
    others.length === 0
      ? `[${negated ? '^' : ''}${listed}]`
      : `(?${negated ? '!' : '='}[${listed}]|${others.join('|')})${ANY}`;
  return { kind: 'atom', source, width: 1, ignoreCase: Boolean(flags.ignoreCase && !flags.ascii) };
}

function literal(code: number, flags: PatternFlags): Atom {
  return setOf([[code, code]], [], false, flags);
}

function escapedCode(cursor: Cursor): number {
  if (cursor.sees('N{')) throw cursor.fault('\\N{name} is not supported; write \\uXXXX');
  const hex = cursor.take(/x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}/y);
  return hex ? parseInt(hex[0].slice(1), 16) : codeOf(cursor.escaped());
}

/** A character's code, or the letter of a category such as `\d`. */
function setMember(cursor: Cursor): number | string {
  if (!cursor.skip('\\')) return codeOf(cursor.character('a [set] is not closed'));
  return cursor.take(/[dDsSwW]/y)?.[0] ?? escapedCode(cursor);
}

function readSet(cursor: Cursor, flags: PatternFlags): Atom {
  const negated = cursor.skip('^');
  const ranges: Range[] = [];
  const categories: string[] = [];
  do {
    const low = setMember(cursor);
    if (!cursor.sees('-]') && cursor.skip('-')) {
      const high = setMember(cursor);
      if (typeof low === 'string' || typeof high === 'string' || high < low) {
        throw cursor.fault('bad character range');
      }
      ranges.push([low, high]);
    } else if (typeof low === 'string') categories.push(low);
    else ranges.push([low, low]);
  } while (!cursor.skip(']'));
  return setOf(ranges, categories, negated, flags);
}

function readEscape(cursor: Cursor, flags: PatternFlags): Atom {
  const letter = cursor.take(/[AZbBdDsSwW]/y)?.[0];
  if (letter === undefined) return literal(escapedCode(cursor), flags);
  if (letter === 'A') return assertion('^');
  if (letter === 'Z') return assertion('$');
  if (letter !== 'b' && letter !== 'B')
    return setOf([], [letter.toLowerCase()], letter < 'a', flags);
  const word = `[${members('w', flags)}]`;
  const edge = `(?<=${word})(?!${word})|(?<!${word})(?=${word})`;
  // Python finds no \B in empty text.
  const source = letter === 'b' ? `(?:${edge})` : `(?!${edge}|^$)`;
  return flags.ascii ? { ...assertion(source), ignoreCase: false } : assertion(source);
}

/** Reads one character, set or assertion. Only `\n` ends a line, unlike in JavaScript. */
export function readAtom(cursor: Cursor, flags: PatternFlags): Atom {
  const character = cursor.character('it ends too soon');
  switch (character) {
    case '[':
      return readSet(cursor, flags);
    case '\\':
      return readEscape(cursor, flags);
    case '.':
      return { kind: 'atom', source: flags.dotAll ? ANY : '[^\\n]', width: 1 };
    case '^':
      return assertion(flags.multiline ? '(?<=^|\\n)' : '^');
    case '$':
      return assertion(flags.multiline ? '(?=\\n|$)' : '(?=\\n?$)');
    default:
      return literal(codeOf(character), flags);
  }
}
