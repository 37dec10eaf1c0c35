import { readAtom } from './atoms.ts';
import { Cursor } from './cursor.ts';
import { widthOf, type Node, type PatternFlags, type Syntax, type Width } from './syntax.ts';

const MAX_NESTING = 200;
const MAX_COUNT = 2 ** 31 - 1;
const NAME = /^[\p{XID_Start}_]\p{XID_Continue}*$/u;
const EMPTY: Node = { kind: 'sequence', items: [] };

function withLetters(flags: PatternFlags, on: string, off = ''): PatternFlags {
  const pick = (letter: string, now = false): boolean =>
    on.includes(letter) || (now && !off.includes(letter));
  return {
    ignoreCase: pick('i', flags.ignoreCase),
    multiline: pick('m', flags.multiline),
    dotAll: pick('s', flags.dotAll),
    verbose: pick('x', flags.verbose),
    ascii: pick('a', flags.ascii) && !on.includes('u'),
  };
}

class Parser {
  readonly #cursor: Cursor;
  readonly #names = new Map<string, number>();
  /** The width of each group that has closed. */
  readonly #widths = new Map<number, Width>();
  #groupCount = 0;
  #highestCondition = 0;
  #depth = 0;

  constructor(pattern: string) {
    this.#cursor = new Cursor(pattern, 'regular expression');
  }

  parse(given: PatternFlags): Syntax {
    const cursor = this.#cursor;
    let flags = given;
    for (;;) {
      this.#skipComments(flags);
      const letters = cursor.take(/\(\?([aimsux]+)\)/y)?.[1];
      if (letters === undefined) break;
      flags = withLetters(flags, letters);
    }
    const root = this.#choice(flags);
    if (!cursor.done) throw cursor.fault('unbalanced parenthesis');
    if (this.#highestCondition > this.#groupCount) {
      throw cursor.fault(`there is no group ${this.#highestCondition}`);
    }
    return { root, groupCount: this.#groupCount, names: this.#names };
  }

  #skipComments({ verbose }: PatternFlags): void {
    const cursor = this.#cursor;
    while (
      cursor.take(/\(\?#(?:\\.|[^\\)])*\)/sy) ??
      (verbose && cursor.take(/[\t-\r ]+|#(?:\\.|[^\\\n])*/sy))
    );
  }

  #choice(flags: PatternFlags): Node {
    const first = this.#sequence(flags);
    const items = [first];
    while (this.#cursor.skip('|')) items.push(this.#sequence(flags));
    return items.length === 1 ? first : { kind: 'choice', items };
  }

  #sequence(flags: PatternFlags): Node {
    const cursor = this.#cursor;
    const items: Node[] = [];
    this.#skipComments(flags);
    while (!cursor.done && !cursor.sees('|') && !cursor.sees(')')) {
      if (this.#counts()) throw cursor.fault('nothing to repeat');
      const item = this.#item(flags);
      this.#skipComments(flags);
      items.push(this.#repeated(item));
      this.#skipComments(flags);
    }
    return { kind: 'sequence', items };
  }

  /** A quantifier's bounds. Braces that do not make one are plain text. */
  #counts(): Width | undefined {
    const match = this.#cursor.take(/[*+?]|\{(?!\})(\d*)(?:,(\d*))?\}/y);
    if (!match) return undefined;
    const [mark, low, high = low] = match;
    if (low === undefined) return [mark === '+' ? 1 : 0, mark === '?' ? 1 : Infinity];
    const [min, max] = [Number(low), high ? Number(high) : Infinity];
    if (Math.max(min, Number(high)) >= MAX_COUNT)
      throw this.#cursor.fault('the count is too large');
    if (min > max) throw this.#cursor.fault('the least count is greater than the most');
    return [min, max];
  }

  #repeated(body: Node): Node {
    const counts = this.#counts();
    if (!counts) return body;
    if (body.kind === 'atom' && body.width === 0) throw this.#cursor.fault('nothing to repeat');
    const [min, max] = counts;
    if (!this.#cursor.skip('+'))
      return { kind: 'repeat', body, min, max, lazy: this.#cursor.skip('?') };
    // A possessive repeat gives back nothing, not even from within one round.
    return {
      kind: 'atomic',
      body: { kind: 'repeat', body: { kind: 'atomic', body }, min, max, lazy: false },
    };
  }

  #item(flags: PatternFlags): Node {
    const cursor = this.#cursor;
    if (cursor.skip('(')) {
      if (++this.#depth > MAX_NESTING) throw cursor.fault(`groups nest over ${MAX_NESTING} deep`);
      const node = cursor.skip('?') ? this.#extension(flags) : this.#group(flags);
      if (!cursor.skip(')')) throw cursor.fault('a closing parenthesis is missing');
      this.#depth -= 1;
      return node;
    }
    const start = cursor.at;
    const index = cursor.skip('\\') ? cursor.groupNumber() : undefined;
    if (index !== undefined) return this.#reference(index, flags);
    cursor.at = start;
    return readAtom(cursor, flags);
  }

  #group(flags: PatternFlags, name?: string): Node {
    const index = ++this.#groupCount;
    if (name !== undefined) {
      if (!NAME.test(name)) throw this.#cursor.fault(`'${name}' cannot name a group`);
      if (this.#names.has(name)) throw this.#cursor.fault(`two groups are named '${name}'`);
      this.#names.set(name, index);
    }
    const body = this.#choice(flags);
    this.#widths.set(index, widthOf(body));
    return { kind: 'group', body, index };
  }

  #named(name: string): number {
    const index = this.#names.get(name);
    if (index === undefined) throw this.#cursor.fault(`no group is named '${name}'`);
    return index;
  }

  #reference(index: number, flags: PatternFlags): Node {
    const width = this.#widths.get(index);
    if (!width) throw this.#cursor.fault(`no group ${index} has closed before its reference`);
    return { kind: 'reference', index, width, ignoreCase: flags.ignoreCase ?? false };
  }

  /** What follows `(?`. */
  #extension(flags: PatternFlags): Node {
    const cursor = this.#cursor;
    const scoped = cursor.take(/([aimsux]*)(?:-([imsx]+))?:/y);
    if (scoped) return this.#choice(withLetters(flags, scoped[1] ?? '', scoped[2]));
    if (cursor.skip('>')) return { kind: 'atomic', body: this.#choice(flags) };
    const look = cursor.take(/<?[=!]/y)?.[0];
    if (look) return this.#look(look, flags);
    const [, defined, used, tested] = cursor.take(/P<([^>]*)>|P=([^)]*)|\(([^)]*)\)/y) ?? [];
    if (defined !== undefined) return this.#group(flags, defined);
    if (used !== undefined) return this.#reference(this.#named(used), flags);
    if (tested !== undefined) return this.#condition(tested, flags);
    if (cursor.take(/[aimsux]+\)/y)) throw cursor.fault('flags such as (?i) must come first');
    throw cursor.fault(cursor.sees('<') ? 'a named group is (?P<name>…)' : 'unknown extension');
  }

  #look(mark: string, flags: PatternFlags): Node {
    const body = this.#choice(flags);
    const negated = mark.endsWith('!');
    if (!mark.startsWith('<')) return { kind: 'look', body, negated };
    const [least, most] = widthOf(body);
    if (least !== most) throw this.#cursor.fault('a look-behind must have a fixed width');
    return { kind: 'look', body, negated, behind: least };
  }

  #condition(group: string, flags: PatternFlags): Node {
    const index = /^0*[1-9]\d*$/.test(group) ? Number(group) : this.#named(group);
    this.#highestCondition = Math.max(this.#highestCondition, index);
    const yes = this.#sequence(flags);
    const no = this.#cursor.skip('|') ? this.#sequence(flags) : EMPTY;
    return { kind: 'condition', index, items: [yes, no] };
  }
}

/** Reads a pattern in Python's syntax. */
export function parsePattern(pattern: string, flags: PatternFlags): Syntax {
  return new Parser(pattern).parse(flags);
}
