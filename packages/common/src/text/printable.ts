import { escapeCharacter } from '../values/repr.ts';

const CONTROL_CODES = /\r(?!\n)|[\0-\b\v\f\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Text with its control codes spelled out, so that a minion cannot drive an operator's terminal. */
export function printable(text: string): string {
  return text.replace(CONTROL_CODES, escapeCharacter);
}

/** The same for JSON, which may hold DEL, C1 and direction codes as they are. */
export function printableJson(json: string): string {
  const escaped = (code: string): string =>
    `\\u${code.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return json.replace(CONTROL_CODES, escaped);
}
