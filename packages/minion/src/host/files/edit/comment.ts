import { compilePattern, escapePattern, type Pattern } from '@brine/common/regex/pattern.ts';
import { linesOf } from '../diff.ts';
import { fromRaw, toRaw, trimStart } from './text-file.ts';

/** Python's `lstrip`. */
export function stripLeading(text: string, characters: string): string {
  let start = 0;
  while (start < text.length && characters.includes(text.charAt(start))) start += 1;
  return text.slice(start);
}

/** The lines that a pattern picks, whether or not `char` comments them out. */
export class CommentedLines {
  readonly #flags: string;
  /** The pattern without its flags and its leading `^`. */
  readonly #body: string;

  constructor(
    regex: string,
    private readonly char: string,
  ) {
    [, this.#flags = '', this.#body = ''] = /^(\(\?[a-zL]+\))?\^*(.*)$/s.exec(regex) ?? [];
  }

  #after(prefix: string): Pattern {
    return compilePattern(`${this.#flags}${prefix}(?:${this.#body})`);
  }

  #some(raw: string, prefix: string): boolean {
    const pattern = this.#after(prefix);
    return linesOf(raw).some((line) => pattern.search(fromRaw(line)));
  }

  #change(raw: string, prefix: string, change: (line: string) => string): string {
    const pattern = this.#after(prefix);
    return linesOf(raw)
      .map((line) => (pattern.match(fromRaw(line)) ? change(line) : line))
      .join('');
  }

  anyCommented(raw: string): boolean {
    return this.#some(raw, `${escapePattern(this.char)}[ \\t]*`);
  }

  anyActive(raw: string): boolean {
    return this.#some(raw, '^[ \\t]*');
  }

  /** Whether the pattern occurs anywhere in a line that is not a comment. */
  anyMention(raw: string): boolean {
    return this.#some(raw, `^(?!\\s*${escapePattern(this.char)}).*`);
  }

  comment(raw: string): string {
    const char = toRaw(this.char);
    return this.#change(raw, '', (line) => (trimStart(line).startsWith(char) ? line : char + line));
  }

  uncomment(raw: string): string {
    const prefix = `${escapePattern(this.char)}\\s*`;
    return this.#change(raw, prefix, (line) => stripLeading(line, toRaw(this.char)));
  }
}
