/** Plain, single-quoted, double-quoted or a literal block. */
export type Style = '' | "'" | '"' | '|';

export interface Setting {
  readonly inFlow: boolean;
  /** A key on one line with its value. */
  readonly asKey: boolean;
  readonly allowUnicode: boolean;
}

export const LINE_BREAK = /[\n\r\x85\u2028\u2029]/;

// libyaml counts tabs and every character past U+FFFF as unprintable. U+2028 and U+2029 are escaped
// too, since readers disagree on whether they end a line.
const UNPRINTABLE = /[\u2028\u2029]|[^\n -~\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/;
const NOT_ASCII = /[^\n -~]/;
const NEEDS_ESCAPE = /["\\\u2028\u2029]|[^ -~\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/gu;
const NEEDS_ASCII_ESCAPE = /["\\]|[^ -~]/gu;
const NEVER_PLAIN = /^(?:---|\.\.\.|[ #,[\]{}&*!|>'"%@`]|[-?](?: |$))|:(?: |$)| #| $/;
const NOT_PLAIN_IN_FLOW = /[,?:[\]{}]/;

const SHORT_ESCAPES = new Map(
  Array.from('\0\x07\b\t\n\v\f\r\x1b"\\\x85\xa0\u2028\u2029', (character, i) => [
    character,
    '0abtnvfre"\\N_LP'.charAt(i),
  ]),
);

function escape(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const [letter, width] = code < 0x100 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
  const long = letter + code.toString(16).toUpperCase().padStart(width, '0');
  return `\\${SHORT_ESCAPES.get(character) ?? long}`;
}

/** What goes between double quotes. */
export function escaped(text: string, allowUnicode: boolean): string {
  return text.replace(allowUnicode ? NEEDS_ESCAPE : NEEDS_ASCII_ESCAPE, escape);
}

/** The wanted style if it can hold the text in this setting, or else the simplest that can. */
export function styleFor(text: string, wanted: Style, setting: Setting): Style {
  const { inFlow, asKey, allowUnicode } = setting;
  if (wanted === '"' || (allowUnicode ? UNPRINTABLE : NOT_ASCII).test(text)) return '"';
  const multiline = text.includes('\n');
  if (multiline && (asKey || text.includes(' \n'))) return '"';
  if (wanted === '|') return inFlow || asKey || text === '' || text.endsWith(' ') ? '"' : '|';
  if (multiline) return text.includes('\n ') ? '"' : "'";
  const quoted = NEVER_PLAIN.test(text) || (inFlow && NOT_PLAIN_IN_FLOW.test(text));
  return quoted ? "'" : wanted;
}
