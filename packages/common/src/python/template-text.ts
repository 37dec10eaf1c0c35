import type { Excerpt, Place } from '../errors/source-error.ts';
import { TextLines } from '../errors/text-lines.ts';

const TOKEN = /^(?:[\w\x80-\uffff]+|'[^']*'|"[^"]*"|[*/=!<>]{2})/;

/** A template's source. Positions in it are offsets, turned into lines only when shown. */
export class TemplateText {
  readonly text: string;
  readonly #lines: TextLines;

  constructor(
    readonly label: string,
    text: string,
  ) {
    this.text = text.replace(/\r\n?/g, '\n');
    this.#lines = new TextLines(this.text, label);
  }

  place(at: number): Place {
    return { file: this.label, line: this.#lines.lineAt(at) };
  }

  /** The line that holds `at`. */
  line(at: number): Excerpt {
    const { file, line, source } = this.#lines.excerptAt(at);
    return { file, line, source };
  }

  /** The line that holds `at`, with the token there marked. */
  excerpt(at: number): Excerpt {
    return this.#lines.excerptAt(at, TOKEN.exec(this.text.slice(at))?.[0].length);
  }
}
