import type { Excerpt } from './source-error.ts';

export function lineStarts(text: string): number[] {
  const starts = [0];
  for (let at = 0; (at = text.indexOf('\n', at) + 1) > 0;) starts.push(at);
  return starts;
}

/** Turns offsets in a text into lines. The text is scanned only when first asked about. */
export class TextLines {
  #starts: number[] | undefined;

  constructor(
    private readonly text: string,
    private readonly label: string,
  ) {}

  get #lineStarts(): number[] {
    return (this.#starts ??= lineStarts(this.text));
  }

  lineAt(offset: number): number {
    const starts = this.#lineStarts;
    let [low, high] = [1, starts.length];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((starts[middle - 1] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  excerptAt(offset: number, length = 1): Excerpt {
    const line = this.lineAt(offset);
    const start = this.#lineStarts[line - 1] ?? 0;
    const source = this.text.slice(start, this.#lineStarts[line]).replace(/\r?\n$/, '');
    return { file: this.label, line, source, column: offset - start + 1, length };
  }
}
