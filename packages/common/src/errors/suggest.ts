import { distance } from 'fastest-levenshtein';

const sortedLetters = (word: string): string => word.split('').sort().join('');

/** The known name that `typed` most likely misspells, if any is close. */
export function nearest(typed: string, known: Iterable<string>): string | undefined {
  let best: string | undefined;
  let allowed = typed.length < 3 ? 0 : typed.length < 8 ? 1 : 2;
  for (const name of known) {
    if (name === typed || Math.abs(name.length - typed.length) > allowed) continue;
    let edits = distance(typed.toLowerCase(), name.toLowerCase());
    // Two swapped letters count as one edit.
    if (edits === 2 && sortedLetters(typed) === sortedLetters(name)) edits = 1;
    if (edits > allowed) continue;
    best = name;
    allowed = edits - 1;
  }
  return best;
}

/** ` (did you mean 'port'?)`, or nothing when no known name is close. */
export function didYouMean(typed: string, known: Iterable<string>): string {
  const name = nearest(typed, known);
  return name === undefined ? '' : ` (did you mean '${name}'?)`;
}
