import { escapeCharacter } from '../values/repr.ts';

const CONTROL_CODES = /\r(?!\n)|[\0-\b\v\f\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Text with its control codes spelled out, so that a minion cannot drive an operator's terminal. */
export function printable(text: string): string {
  return text.replace(CONTROL_CODES, escapeCharacter);
}
