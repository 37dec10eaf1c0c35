import type { Excerpt } from '../../errors/source-error.ts';
import { checkLimit } from '../limits.ts';
import { indexOfSpan, lineStarts, type TemplateText } from '../template-text.ts';

/** The part of a template that printed a piece of output. */
export interface Origin {
  readonly source: TemplateText;
  readonly at: number;
  /** Whether the piece is the template's own text, so that its lines are the template's. */
  readonly isVerbatim: boolean;
}

/** Printed text that remembers where each piece came from. */
export class Output {
  #text = '';
  readonly #starts: number[] = [];
  readonly #origins: (Origin | Output)[] = [];
  #lines: number[] | undefined;

  /** `origin` is an output when the text is all that a macro or another template printed. */
  write(text: string, origin: Origin | Output): void {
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
    this.#lines ??= lineStarts(this.#text);
    let position = this.#lines[line - 1] ?? this.#text.length;
    while (this.#text[position] === ' ') position += 1;
    return this.#placeAt(Math.min(position, this.#text.length - 1));
  }

  #placeAt(position: number): Excerpt | undefined {
    const piece = indexOfSpan(this.#starts, position);
    const [origin, start = 0] = [this.#origins[piece], this.#starts[piece]];
    if (origin instanceof Output) return origin.#placeAt(position - start);
    if (!origin?.isVerbatim) return origin?.source.line(origin.at);
    const lines = (this.#lines ??= lineStarts(this.#text));
    return origin.source.line(origin.at, indexOfSpan(lines, position) - indexOfSpan(lines, start));
  }
}
