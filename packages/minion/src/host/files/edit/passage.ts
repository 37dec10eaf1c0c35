const SPACE = /[ \t-\r]*/y;
const LINE_END = /[ \t\r]*(\n|$)/y;

function skip(pattern: RegExp, raw: string, at: number): number | undefined {
  pattern.lastIndex = at;
  return pattern.test(raw) ? pattern.lastIndex : undefined;
}

function wordsFollow(raw: string, start: number, words: readonly string[]): boolean {
  let at = start;
  for (const word of words) {
    at = skip(SPACE, raw, at) ?? at;
    if (!raw.startsWith(word, at)) return false;
    at += word.length;
  }
  return skip(LINE_END, raw, at) !== undefined;
}

/** Whether `raw` contains `passage` as whole lines, ignoring differences in whitespace. */
export function hasPassage(raw: string, passage: string): boolean {
  const words = passage.match(/[^ \t-\r]+/g);
  if (!words) return true;
  for (const { index } of raw.matchAll(/(?<![^\n])[ \t]*[^ \t-\r]/g)) {
    if (wordsFollow(raw, index, words)) return true;
  }
  return false;
}
