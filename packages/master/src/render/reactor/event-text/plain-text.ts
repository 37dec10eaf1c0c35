import { unlessInvalid } from '@brine/common/errors/error.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { loadYaml } from '@brine/common/yaml/load.ts';

const WORD = /^(?:[\p{L}\p{N}_/+.][\p{L}\p{M}\p{N}_/+.@:-]*(?<!:)|-\d+(?:\.\d+)?)?$/u;
const PHRASE = /^[\p{L}\p{M}\p{N}_/+.@:%,~ -]*$/u;

/** Text that is one word to YAML, to a shell and in a target, and no keyword: an id, version, path or address. */
export function isWord(text: string): boolean {
  return WORD.test(text) && text !== '__kwarg__' && text !== '...';
}

/** Whether YAML would read a word as a value that is written otherwise, as `1.10`, `007` and `no` are. */
export function losesTextInYaml(word: string): boolean {
  if (word === '') return true;
  if (/^(true|false)$/i.test(word)) return false;
  // `0b_` looks like a number, and is refused.
  return unlessInvalid(() => str(loadYaml(word, 'event'))) !== word;
}

/** Words and phrases, and lists and mappings of them. They may be written bare as an argument. */
export function isOrdinary(value: Value): boolean {
  if (typeof value === 'string') return PHRASE.test(value) && !/(?<!:):(?: |$)/.test(value);
  if (value instanceof Dict) return [...value].flat().every(isOrdinary);
  return Array.isArray(value) ? value.every(isOrdinary) : !(value instanceof Uint8Array);
}
