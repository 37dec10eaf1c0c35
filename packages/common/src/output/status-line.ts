import { printable } from '../text/printable.ts';

/** One line at the foot of a terminal that is rewritten in place. Elsewhere it shows nothing. */
export class StatusLine {
  #shown = false;

  constructor(private readonly stream: NodeJS.WriteStream = process.stderr) {}

  get isVisible(): boolean {
    return this.stream.isTTY && process.env.TERM !== 'dumb';
  }

  show(text: string): void {
    if (!this.isVisible) return;
    const line = printable(text).replace(/\s/g, ' ');
    this.stream.write(`\r\x1b[K${line.slice(0, (this.stream.columns || 80) - 1)}`);
    this.#shown = true;
  }

  clear(): void {
    if (this.#shown) this.stream.write('\r\x1b[K');
    this.#shown = false;
  }
}
