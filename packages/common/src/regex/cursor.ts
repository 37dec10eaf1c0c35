import { BrineError } from '../errors/error.ts';
import { CONTROL_ESCAPES } from '../text/escapes.ts';
import { repr } from '../values/repr.ts';

const MAX_SHOWN = 200;

/** A reading position in a pattern or a replacement. */
export class Cursor {
  at = 0;

  constructor(
    private readonly text: string,
    private readonly what: string,
  ) {}

  get done(): boolean {
    return this.at >= this.text.length;
  }

  sees(mark: string): boolean {
    return this.text.startsWith(mark, this.at);
  }

  skip(mark: string): boolean {
    const found = this.sees(mark);
    if (found) this.at += mark.length;
    return found;
  }

  /** Steps over what a sticky pattern matches here, if it does. */
  take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    const match = pattern.exec(this.text);
    if (match) this.at = pattern.lastIndex;
    return match;
  }

  character(whenMissing: string): string {
    const match = this.take(/[^]/uy);
    if (!match) throw this.fault(whenMissing);
    return match[0];
  }

  /** After a backslash: the character that an octal, control or punctuation escape stands for. */
  escaped(): string {
    const octal = this.take(/[0-7]{1,3}/y)?.[0];
    if (octal !== undefined) {
      const code = parseInt(octal, 8);
      if (code > 0xff) throw this.fault(`the octal escape \\${octal} is over \\377`);
      return String.fromCharCode(code);
    }
    const letter = this.character('it ends with a lone backslash');
    const character = /[a-zA-Z\d]/.test(letter) ? CONTROL_ESCAPES[letter] : letter;
    if (character === undefined) throw this.fault(`bad escape \\${letter}`);
    return character;
  }

  /** After a backslash: one or two digits are a group's number, unless they start an octal escape. */
  groupNumber(): number | undefined {
    const digits = this.take(/(?![0-7]{3})[1-9]\d?/y);
    return digits ? Number(digits[0]) : undefined;
  }

  fault(reason: string): BrineError {
    const shown = repr(this.text.slice(0, MAX_SHOWN));
    return new BrineError(`bad ${this.what} ${shown}: ${reason} (near position ${this.at})`);
  }
}
