import { BrineError } from '../errors/error.ts';
import { tuple, type Tuple } from '../values/value.ts';
import { backtrack, unitsAt } from './backtrack.ts';
import { nativeGate } from './cost.ts';
import { parsePattern } from './parse.ts';
import { parseReplacement, type Replacement } from './replacement.ts';
import type { Found, PatternFlags, Syntax } from './syntax.ts';
import { translate } from './translate.ts';

const MAX_CACHED = 512;

function fill(parts: Replacement, match: Match): string {
  return parts
    .map((part) => (typeof part === 'string' ? part : (match.group(part) ?? '')))
    .join('');
}

/** V8 finds a pattern too large as it is built, or only when it is first used. */
function natively<T>(operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    throw error instanceof SyntaxError
      ? new BrineError('the regular expression is too large')
      : error;
  }
}

export class Match {
  /** Offsets for `slice`: they count UTF-16 units, not characters. */
  readonly start: number;
  readonly end: number;
  /** All that matched. */
  readonly text: string;
  /** Groups 1 and up. One that took no part is null. */
  readonly groups: (string | null)[];

  constructor(
    found: Found,
    private readonly syntax: Syntax,
  ) {
    this.start = found.start;
    this.end = found.end;
    this.text = found.groups[0] ?? '';
    this.groups = found.groups.slice(1);
  }

  group(which: number | string): string | null {
    const index = typeof which === 'string' ? this.syntax.names.get(which) : which;
    const text = index === 0 ? this.text : this.groups[(index ?? 0) - 1];
    if (text === undefined) throw new BrineError(`no such group: ${which}`);
    return text;
  }
}

/** A regular expression with the syntax, meaning and methods of Python's `re`. */
export class Pattern {
  readonly #syntax: Syntax;
  readonly #native?: Readonly<Record<'search' | 'match' | 'fullmatch', RegExp>>;
  readonly #mayRunNatively: (length: number) => boolean;

  constructor(pattern: string, flags: PatternFlags) {
    this.#syntax = parsePattern(pattern, flags);
    this.#mayRunNatively = nativeGate(this.#syntax.root);
    const translation = translate(this.#syntax.root);
    this.#native =
      translation &&
      natively(() => ({
        search: new RegExp(translation.source, `${translation.flags}g`),
        match: new RegExp(translation.source, `${translation.flags}y`),
        fullmatch: new RegExp(`${translation.source}$`, `${translation.flags}y`),
      }));
  }

  get groupCount(): number {
    return this.#syntax.groupCount;
  }

  #execute(native: RegExp, text: string, from: number): Match | undefined {
    native.lastIndex = from;
    const found = natively(() => native.exec(text));
    if (!found) return undefined;
    // V8 tries an assertion between the halves of a surrogate pair too.
    if (unitsAt(text, found.index - 1) === 2) return this.#execute(native, text, found.index + 1);
    const groups = Array.from(found, (group: string | undefined) => group ?? null);
    return new Match({ start: found.index, end: native.lastIndex, groups }, this.#syntax);
  }

  #nativeFor(text: string, method: 'search' | 'match' | 'fullmatch'): RegExp | undefined {
    return this.#native && this.#mayRunNatively(text.length) ? this.#native[method] : undefined;
  }

  #walk(
    text: string,
    starts: [number, number],
    mayEndAt?: (end: number) => boolean,
  ): Match | undefined {
    const found = backtrack(this.#syntax, text, starts, mayEndAt);
    return found && new Match(found, this.#syntax);
  }

  /** A match at the start of `text`. */
  match(text: string): Match | undefined {
    const native = this.#nativeFor(text, 'match');
    return native ? this.#execute(native, text, 0) : this.#walk(text, [0, 0]);
  }

  fullmatch(text: string): Match | undefined {
    const native = this.#nativeFor(text, 'fullmatch');
    if (native) return this.#execute(native, text, 0);
    return this.#walk(text, [0, 0], (end) => end === text.length);
  }

  search(text: string, from = 0): Match | undefined {
    const native = this.#nativeFor(text, 'search');
    return native ? this.#execute(native, text, from) : this.#walk(text, [from, text.length]);
  }

  /** Matches that do not overlap: at most `limit` of them, unless that is 0. */
  *finditer(text: string, limit = 0): Generator<Match, void> {
    let match = this.search(text);
    for (let count = 0; match && (limit === 0 || count < limit); count += 1) {
      yield match;
      const at = match.end;
      // After an empty match, a longer one may start at the same place.
      match = match.text
        ? this.search(text, at)
        : (this.#walk(text, [at, at], (end) => end > at) ??
          this.search(text, at + unitsAt(text, at)));
    }
  }

  /** Each match's text, its one group, or the tuple of its groups. */
  findall(text: string): (string | Tuple)[] {
    return Array.from(this.finditer(text), (match) =>
      this.groupCount > 1
        ? tuple(match.groups.map((group) => group ?? ''))
        : (match.group(this.groupCount) ?? ''),
    );
  }

  /** The text with matches replaced, and how many were. A `count` of 0 replaces all. */
  subn(
    replacement: string | ((match: Match) => string),
    text: string,
    count = 0,
  ): [string, number] {
    const parts =
      typeof replacement === 'string' ? parseReplacement(replacement, this.#syntax) : [];
    let [result, done, replaced] = ['', 0, 0];
    for (const match of this.finditer(text, count)) {
      result += text.slice(done, match.start);
      result += typeof replacement === 'string' ? fill(parts, match) : replacement(match);
      done = match.end;
      replaced += 1;
    }
    return [result + text.slice(done), replaced];
  }

  sub(replacement: string | ((match: Match) => string), text: string, count = 0): string {
    return this.subn(replacement, text, count)[0];
  }

  /** The text between matches, with each match's groups in between. */
  split(text: string, maxSplit = 0): (string | null)[] {
    const pieces: (string | null)[] = [];
    let done = 0;
    for (const match of this.finditer(text, maxSplit)) {
      pieces.push(text.slice(done, match.start), ...match.groups);
      done = match.end;
    }
    return [...pieces, text.slice(done)];
  }
}

const cache = new Map<string, Pattern>();

export function compilePattern(pattern: string, flags: PatternFlags = {}): Pattern {
  const { ignoreCase, multiline, dotAll, verbose, ascii } = flags;
  const key = [ignoreCase, multiline, dotAll, verbose, ascii].map((on) => (on ? 1 : 0)).join('');
  const compiled = cache.get(key + pattern) ?? new Pattern(pattern, flags);
  if (cache.size >= MAX_CACHED) cache.clear();
  cache.set(key + pattern, compiled);
  return compiled;
}

/** Python's `re.escape`. */
export function escapePattern(text: string): string {
  return text.replace(/[()[\]{}?*+\-|^$\\.&~# \t-\r]/g, '\\$&');
}
