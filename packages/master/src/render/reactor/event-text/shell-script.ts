import type { Occurrence } from './placeholders.ts';
import { isWord } from './plain-text.ts';

/** Shell text that ends within single quotes, and not in other quotes, a comment or a here-document. */
const IN_SINGLE_QUOTES =
  /^(?:[^'"\\`#<]|<(?!<)|(?<=\S)#|(?<!\S)#.*\n|\\[^]|'[^']*'|"(?:[^"\\]|\\[^])*"|`[^`]*`)*(?<!\$)'[^']*$/;
const TAKES_SCRIPT = /(?:^|\/)(?:(?:a|ba|da|k|mk|z|c|tc|fi)?sh|su|runuser|script|flock)$/;
const SCRIPT_OPTION = /^(?:-[a-zA-Z]*c[a-zA-Z]*|--(?:session-)?command)$/;

/** Whether a word of a command that is given as a list is read as a script, as in `bash -lc SCRIPT`. */
export function isScriptAt(words: readonly string[], index: number): boolean {
  if (words[index - 1] === '-c') return true;
  const shell = words.findIndex((word) => TAKES_SCRIPT.test(word));
  if (shell < 0 || shell >= index) return false;
  if (/^(?:-c|--(?:session-)?command=)/.test(words[index] ?? '')) return true;
  // The script is the first word after its option that is no option, nor the value of `-o`.
  let isAwaited = false;
  for (let i = shell + 1; i < index; i++) {
    const word = words[i] ?? '';
    const isOption = /^[-+]/.test(word) || /^[-+]\w*[oO]$/.test(words[i - 1] ?? '');
    isAwaited = SCRIPT_OPTION.test(word) || (isAwaited && isOption);
  }
  return isAwaited;
}

/** Whether a shell that reads `masked` takes this piece of it as text and no more. */
export function isInertInShell({ piece, start }: Occurrence, masked: string): boolean {
  if (!piece.quoted) return piece.escaped === undefined && isWord(piece.text);
  const before = masked.slice(0, start);
  if (!IN_SINGLE_QUOTES.test(before)) return false;
  // In `sh -c 'SCRIPT'`, a second shell reads what the quotes hold.
  const words = (before.split(/[;&|\n]/).at(-1) ?? '').trim().split(/\s+/);
  return !piece.mixed || !isScriptAt(words, words.length - 1);
}
