import { BrineError, unlessInvalid } from '../errors/error.ts';
import { Dict, type Value } from '../values/value.ts';
import { loadYaml } from '../yaml/load.ts';

const KEYWORD = /^([\p{L}_][\p{L}\p{N}_.-]*)=(?!=)/u;
const PLAIN_WORD = /^[a-zA-Z/][\w./-]{5,}$/;
const KEPT_AS_TYPED = /^\s*$|^(---|\.\.\.|[|>!])$|^\s*[\d_]*_[\d_]*\s*$|[\t\r\n]/;

export interface Call {
  readonly fun: string;
  readonly args: Value[];
  readonly kwargs: Dict;
}

/** One argument as a value: YAML, but a collection needs its brackets and a `#` is no comment. */
export function typedArgument(text: string): Value {
  if (text === 'None') return null;
  if (PLAIN_WORD.test(text) || KEPT_AS_TYPED.test(text)) return text;
  const value = unlessInvalid(() => loadYaml(text, 'argument'));
  if (value === undefined) return text;
  if (value instanceof Dict) return text.startsWith('{') ? value : text;
  if (Array.isArray(value)) return text.startsWith('[') ? value : text;
  return text.includes('#') && (value === null || typeof value === 'string') ? text : value;
}

/** A function's words from a command line. Keywords named in `untyped` stay text. */
export function parseCall(fun: string, words: string[], untyped: readonly string[] = []): Call {
  const call: Call = { fun, args: [], kwargs: new Dict() };
  for (const word of words) {
    const key = KEYWORD.exec(word)?.[1];
    const text = word.slice(key === undefined ? 0 : key.length + 1);
    // Several lines that open with `NAME=` are a shell script.
    if (key === undefined || text.trimEnd().includes('\n')) call.args.push(typedArgument(word));
    else call.kwargs.set(key, untyped.includes(key) ? text : typedArgument(text));
  }
  return call;
}

/** `a.f,b.g` with a comma between their arguments, or one function with all of them. */
export function parseCalls(funs: string, words: string[], untyped?: readonly string[]): Call[] {
  const names = funs.split(',');
  if (names.length === 1) return [parseCall(funs, words, untyped)];
  const groups: string[][] = [[]];
  for (const word of words) {
    for (const [i, part] of word.split(',').entries()) {
      if (i > 0) groups.push([]);
      if (part !== '') groups.at(-1)?.push(part);
    }
  }
  if (words.length > 0 && groups.length !== names.length) {
    throw new BrineError(
      `${names.length} functions need ${names.length} groups of arguments, with commas between them`,
    );
  }
  return names.map((name, i) => parseCall(name, groups[i] ?? [], untyped));
}

/** Among `arg`, the text `key=value` and a mapping marked `__kwarg__` are keywords. */
export function callOf(fun: string, arg: readonly Value[], kwarg: Dict): Call {
  const args: Value[] = [];
  const keywords: [Value, Value][] = [];
  for (const item of arg) {
    const marked = item instanceof Dict && item.has('__kwarg__') ? item : new Dict();
    const named = typeof item === 'string' ? parseCall(fun, [item]).kwargs : marked;
    if (named.size === 0) args.push(item);
    keywords.push(...named);
  }
  const kwargs = new Dict([...keywords, ...kwarg]);
  kwargs.delete('__kwarg__');
  return { fun, args, kwargs };
}
