import type { Excerpt } from '../../errors/source-error.ts';
import { lineStarts } from '../../errors/text-lines.ts';
import { checkLimit } from '../../python/limits.ts';
import type { TemplateText } from '../../python/template-text.ts';

/** The part of a template that printed a piece of output. */
export interface PrintedBy {
  readonly source: TemplateText;
  readonly at: number;
  /** Whether the piece is the template's own text from `at` on, character for character. */
  readonly isVerbatim: boolean;
}

/** Printed text that remembers where each piece came from. */
export class Output {
  #text = '';
  readonly #starts: number[] = [];
  readonly #origins: (PrintedBy | Output)[] = [];
  #lines: number[] | undefined;

  /** `origin` is an output when the text is all that a macro or another template printed. */
  write(text: string, origin: PrintedBy | Output): void {
    if (text === '') return;
    checkLimit('text', this.#text.length + text.length);
    this.#starts.push(this.#text.length);
    this.#origins.push(origin);
    this.#text += text;
  }

  text(): string {
    return this.#text;
  }

  /** Where the first visible character of a line came from. Ask only once all is written. */
  placeOfLine(line: number): Excerpt | undefined {
    const text = this.#text;
    let at = (this.#lines ??= lineStarts(text))[line - 1] ?? text.length;
    while (text[at] === ' ') at += 1;
    return this.#placeAt(Math.min(at, text.length - 1));
  }

  #placeAt(position: number): Excerpt | undefined {
    let [piece, last] = [0, this.#starts.length - 1];
    while (piece < last) {
      const middle = Math.ceil((piece + last) / 2);
      if ((this.#starts[middle] ?? 0) <= position) piece = middle;
      else last = middle - 1;
    }
    const [origin, offset] = [this.#origins[piece], position - (this.#starts[piece] ?? 0)];
    if (origin instanceof Output) return origin.#placeAt(offset);
    return origin?.source.line(origin.at + (origin.isVerbatim ? offset : 0));
  }
}
