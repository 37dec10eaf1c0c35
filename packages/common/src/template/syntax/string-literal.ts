import { BrineError } from '../../errors/error.ts';
import { CONTROL_ESCAPES } from '../../text/escapes.ts';

const ESCAPE = /\\(?:([0-7]{1,3})|(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})|(.))/gs;
const LETTERS: Readonly<Record<string, string>> = {
  '\n': '',
  '\\': '\\',
  "'": "'",
  '"': '"',
  ...CONTROL_ESCAPES,
};

/** The text between a literal's quotes, with Python's escapes read. `\d` stays as it is. */
export function readEscapes(body: string): string {
  if (!body.includes('\\')) return body;
  return body.replace(ESCAPE, (escape, octal?: string, hex?: string, letter: string = '') => {
    if (octal) return String.fromCodePoint(parseInt(octal, 8));
    const code = hex ? parseInt(hex.slice(1), 16) : undefined;
    if (code !== undefined && code <= 0x10ffff) return String.fromCodePoint(code);
    if (hex || 'xuUN'.includes(letter)) {
      throw new BrineError(`cannot read the escape '${escape}'; write '\\\\' for a backslash`);
    }
    return LETTERS[letter] ?? escape;
  });
}
