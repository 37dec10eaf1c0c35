import { escaped, type Style } from './scalar-style.ts';

const SPACES_OR_BREAKS = /( +|\n+)/;

/** YAML text being written. It knows its column, and so where to indent and where to fold. */
export class Page {
  text = '';
  /** Set once a block that keeps its trailing blank lines has been written. */
  openEnded = false;
  #column = 0;
  /** Whether what comes next needs a space before it. */
  #touching = false;
  /** Whether the line holds only indentation and the marks of block collections. */
  #inMargin = true;

  constructor(
    readonly step: number,
    private readonly width: number,
    private readonly allowUnicode: boolean,
  ) {}

  get inMargin(): boolean {
    return this.#inMargin;
  }

  /** Writes right after what is there. */
  attach(text: string): void {
    this.text += text;
    this.#column += text.length;
    this.#touching = true;
    this.#inMargin = false;
  }

  word(text: string): void {
    this.attach(this.#touching ? ` ${text}` : text);
  }

  bracket(mark: string): void {
    this.word(mark);
    this.#touching = false;
  }

  /** `-`, `?` or `:` at the start of an entry. A collection may begin on the same line. */
  bullet(mark: string, indent: number): void {
    this.startLine(indent);
    this.attach(mark);
    this.#inMargin = true;
  }

  startLine(indent: number): void {
    const fits = this.#touching ? this.#column < indent : this.#column <= indent;
    if (!this.#inMargin || !fits) this.#breaks('\n');
    this.text += ' '.repeat(indent - this.#column);
    this.#column = indent;
    this.#touching = false;
  }

  /** Starts a new line if this one is already too long. */
  wrap(indent: number): void {
    if (this.#column > this.width) this.startLine(indent);
  }

  #breaks(text: string): void {
    this.text += text;
    this.#column = 0;
    this.#touching = false;
    this.#inMargin = true;
  }

  scalar(text: string, style: Style, indent: number, mayFold: boolean): void {
    if (style === '|') return this.#literal(text, indent);
    let body = style === "'" ? text.replaceAll("'", "''") : text;
    if (style === '"') body = escaped(text, this.allowUnicode);
    const fits = !mayFold || this.#column + body.length < this.width;
    if (fits && !body.includes('\n')) return this.word(style + body + style);
    this.word(style);
    this.#folded(body, style === '"', indent);
    this.attach(style);
  }

  #folded(body: string, canEscape: boolean, indent: number): void {
    let at = 0;
    for (const piece of body.split(SPACES_OR_BREAKS)) {
      const inside = at > 0 && at < body.length - 1;
      at += piece.length;
      if (piece.startsWith('\n')) {
        // One line break alone would be read as a space.
        this.#breaks(`\n${piece}`);
        this.startLine(indent);
      } else if (inside && this.#column > this.width && (canEscape ? piece[0] : piece) === ' ') {
        this.startLine(indent);
        if (piece.length > 1) this.attach(`\\${piece.slice(1)}`);
      } else {
        this.attach(piece);
      }
    }
  }

  #literal(text: string, indent: number): void {
    const startsBlank = /^[ \n]/.test(text);
    const keeps = text === '\n' || text.endsWith('\n\n');
    const chomping = keeps ? '+' : text.endsWith('\n') ? '' : '-';
    this.word(`|${startsBlank ? this.step : ''}${chomping}`);
    this.openEnded = keeps;
    this.#breaks('\n');
    for (const piece of text.split(/(\n+)/)) {
      if (piece.startsWith('\n')) this.#breaks(piece);
      else if (piece !== '') {
        this.startLine(indent);
        this.attach(piece);
      }
    }
  }
}
