export interface WrapOptions {
  /** Cut a word that is longer than a line. On unless given. */
  readonly breakLongWords?: boolean;
  /** A line may end after the hyphen of a compound word. On unless given. */
  readonly breakOnHyphens?: boolean;
}

const SPACES = /([\t-\r ]+)/;
const AT_HYPHENS =
  /(?<=[\p{L}_]-?[\p{L}_]-)(?=[\p{L}_]-?[\p{L}_])|(?<=[\p{L}\p{N}_!"'&.,?])(?=--+[\p{L}\p{N}_])|(?=[\p{L}\p{N}_])(?<=[\p{L}\p{N}_!"'&.,?]--+)/u;

const isBlank = (piece: string[] | undefined): boolean =>
  piece?.every((c) => c.trim() === '') ?? false;

/** How much to keep of the part of a long word that fits the line. */
function cutPoint(fitting: string[], atHyphen: boolean): number {
  const hyphen = atHyphen ? fitting.lastIndexOf('-') : -1;
  const useful = hyphen > 0 && fitting.slice(0, hyphen).some((c) => c !== '-');
  return useful ? hyphen + 1 : fitting.length;
}

/** Lines of at most `width` characters, broken where Python's `textwrap` breaks them. */
export function wrapText(text: string, width: number, options: WrapOptions = {}): string[] {
  const { breakLongWords = true, breakOnHyphens = true } = options;
  // The pieces, and the characters of each, are stacks: the next is at the end.
  const waiting = text
    .split(SPACES)
    .flatMap((word) => (breakOnHyphens ? word.split(AT_HYPHENS) : word))
    .filter(Boolean)
    .map((piece) => Array.from(piece).reverse())
    .reverse();
  const lines: string[] = [];
  while (waiting.length > 0) {
    if (lines.length > 0 && isBlank(waiting.at(-1))) waiting.pop();
    const line: string[][] = [];
    let room = Math.max(1, width);
    let next = waiting.at(-1);
    for (; next && next.length <= room; next = waiting.at(-1)) {
      line.push(next.reverse());
      room -= next.length;
      waiting.pop();
    }
    if (next && next.length > width && (breakLongWords || line.length === 0)) {
      const fitting = next.slice(next.length - room).reverse();
      const kept = breakLongWords ? cutPoint(fitting, breakOnHyphens) : next.length;
      line.push(next.splice(next.length - kept).reverse());
      if (next.length === 0) waiting.pop();
    }
    if (isBlank(line.at(-1))) line.pop();
    if (line.length > 0) lines.push(line.flat().join(''));
  }
  return lines;
}
