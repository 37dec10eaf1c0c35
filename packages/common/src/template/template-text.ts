import type { Excerpt, Place } from '../errors/source-error.ts';

const TOKEN = /^(?:[\p{L}\p{N}_]+|'[^']*'|"[^"]*"|[*/=!<>]{2})/u;

/** The index of the last of the ascending `starts` that is at most `position`. */
export function indexOfSpan(starts: readonly number[], position: number): number {
  let [low, high] = [0, starts.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((starts[middle] ?? 0) <= position) low = middle;
    else high = middle - 1;
  }
  return low;
}

export function lineStarts(text: string): number[] {
  const starts = [0];
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) starts.push(at + 1);
  return starts;
}

/** A template's source. Positions in it are offsets, turned into lines only when shown. */
export class TemplateText {
  readonly text: string;
  #starts: number[] | undefined;

  constructor(
    readonly label: string,
    text: string,
  ) {
    this.text = text.replace(/\r\n?/g, '\n');
  }

  place(at: number): Required<Place> {
    this.#starts ??= lineStarts(this.text);
    return { file: this.label, line: indexOfSpan(this.#starts, at) + 1 };
  }

  /** The line that lies `linesDown` below the one that holds `at`. */
  line(at: number, linesDown = 0): Excerpt & { readonly source: string } {
    const line = this.place(at).line + linesDown;
    const start = this.#starts?.[line - 1] ?? this.text.length;
    const end = this.text.indexOf('\n', start);
    return { file: this.label, line, source: this.text.slice(start, end < 0 ? undefined : end) };
  }

  /** The line that holds `at`, with the token there marked. */
  excerpt(at: number): Excerpt {
    const line = this.line(at);
    const offset = at - (this.#starts?.[this.place(at).line - 1] ?? 0);
    const length = TOKEN.exec(line.source.slice(offset))?.[0].length ?? 1;
    return { ...line, column: offset + 1, length };
  }
}
