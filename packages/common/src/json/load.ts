import { SourceError } from '../errors/source-error.ts';
import { TextLines } from '../errors/text-lines.ts';
import { MAX_DEPTH, MAX_DIGITS, TOO_DEEP, TOO_MANY_DIGITS } from '../values/limits.ts';
import { Dict, Float, integer, type Value } from '../values/value.ts';

const SPACE = /[ \t\n\r]*/y;
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?/y;
const UNESCAPED = /[^"\\\0-\x1f]*/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;
const WORD = /true|false|null|NaN|-?Infinity/y;

/** `JSON.parse` will not do: it reorders keys, rounds big integers and forgets what is a float. */
class JsonReader {
  #at = 0;

  constructor(
    private readonly text: string,
    private readonly label: string,
  ) {}

  document(): Value {
    const value = this.#value(0);
    if (this.#peek() !== '') throw this.#fault('expected the end of the JSON text');
    return value;
  }

  #fault(reason: string): SourceError {
    return new SourceError(reason, new TextLines(this.text, this.label).excerptAt(this.#at));
  }

  #take(pattern: RegExp): string {
    const start = (pattern.lastIndex = this.#at);
    if (pattern.test(this.text)) this.#at = pattern.lastIndex;
    return this.text.slice(start, this.#at);
  }

  #peek(): string {
    if (this.text.charAt(this.#at) <= ' ') this.#take(SPACE);
    return this.text.charAt(this.#at);
  }

  #skip(mark: string): boolean {
    const found = this.#peek() === mark;
    if (found) this.#at += 1;
    return found;
  }

  #value(depth: number): Value {
    const first = this.#peek();
    if (first === '"') return this.#string();
    if (first !== '[' && first !== '{') return this.#literal();
    if (depth >= MAX_DEPTH) throw this.#fault(TOO_DEEP);
    this.#at += 1;
    return first === '[' ? this.#list(depth + 1) : this.#mapping(depth + 1);
  }

  #literal(): Value {
    const number = this.#take(NUMBER);
    if (number.length > MAX_DIGITS) throw this.#fault(TOO_MANY_DIGITS);
    if (number) return /[.eE]/.test(number) ? new Float(Number(number)) : integer(BigInt(number));
    const word = this.#take(WORD);
    if (!word) throw this.#fault('expected a JSON value');
    if (word === 'null') return null;
    return word === 'true' || word === 'false' ? word === 'true' : new Float(Number(word));
  }

  #string(): string {
    const start = this.#at++;
    const plain = this.#take(UNESCAPED);
    while (this.#take(ESCAPE)) this.#take(UNESCAPED);
    const met = this.text.charAt(this.#at);
    if (met === '\\') throw this.#fault('unknown escape in a JSON string');
    if (met !== '"') throw this.#fault('expected a closing quote; escape line breaks and tabs');
    this.#at += 1;
    const escaped = this.#at - start > plain.length + 2;
    return escaped ? String(JSON.parse(this.text.slice(start, this.#at))) : plain;
  }

  #list(depth: number): Value[] {
    const items: Value[] = [];
    if (this.#skip(']')) return items;
    do items.push(this.#value(depth));
    while (this.#skip(','));
    if (!this.#skip(']')) throw this.#fault("expected ',' or ']'");
    return items;
  }

  #mapping(depth: number): Dict {
    const mapping = new Dict();
    if (this.#skip('}')) return mapping;
    do {
      if (this.#peek() !== '"') throw this.#fault('expected a key in double quotes');
      const key = this.#string();
      if (!this.#skip(':')) throw this.#fault("expected ':'");
      mapping.set(key, this.#value(depth));
    } while (this.#skip(','));
    if (!this.#skip('}')) throw this.#fault("expected ',' or '}'");
    return mapping;
  }
}

/** JSON as Python reads it: NaN and Infinity are allowed, and the last of a repeated key wins. */
export function loadJson(text: string, label: string): Value {
  return new JsonReader(text.replace(/^\ufeff/, ''), label).document();
}
