export interface WrapOptions {
  /** Cut a word that is longer than a line. On unless given. */
  readonly breakLongWords?: boolean;
  /** A line may end after the hyphen of a compound word. On unless given. */
  readonly breakOnHyphens?: boolean;
}

const SPACES = /([\t-\r ]+)/;
const AT_HYPHENS =
  /(?<=[\p{L}_]-?[\p{L}_]-)(?=[\p{L}_]-?[\p{L}_])|(?<=[\p{L}\p{N}_!"'&.,?])(?=--+[\p{L}\p{N}_])|(?=[\p{L}\p{N}_])(?<=[\p{L}\p{N}_!"'&.,?]--+)/u;

const isBlank = (piece: string[] | undefined): boolean => piece?.join('').trim() === '';

/** How much of a long word to keep on a line with `room` left. */
function cutPoint(word: string[], room: number, atHyphen: boolean): number {
  const hyphen = atHyphen && room > 0 ? word.lastIndexOf('-', room - 1) : -1;
  return hyphen > 0 && word.slice(0, hyphen).some((c) => c !== '-') ? hyphen + 1 : room;
}

/** Lines of at most `width` characters, broken where Python's `textwrap` breaks them. */
export function wrapText(text: string, width: number, options: WrapOptions = {}): string[] {
  const { breakLongWords = true, breakOnHyphens = true } = options;
  const waiting = text
    .split(SPACES)
    .flatMap((word) => (breakOnHyphens ? word.split(AT_HYPHENS) : word))
    .filter(Boolean)
    .map((piece) => Array.from(piece))
    .reverse();
  const lines: string[] = [];
  while (waiting.length > 0) {
    if (lines.length > 0 && isBlank(waiting.at(-1))) waiting.pop();
    const line: string[][] = [];
    let room = Math.max(1, width);
    let next = waiting.at(-1);
    for (; next && next.length <= room; next = waiting.at(-1)) {
      line.push(next);
      room -= next.length;
      waiting.pop();
    }
    if (next && next.length > width && (breakLongWords || line.length === 0)) {
      line.push(next.splice(0, breakLongWords ? cutPoint(next, room, breakOnHyphens) : Infinity));
      if (next.length === 0) waiting.pop();
    }
    if (isBlank(line.at(-1))) line.pop();
    if (line.length > 0) lines.push(line.flat().join(''));
  }
  return lines;
}
