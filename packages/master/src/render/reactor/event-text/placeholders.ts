import { randomInt } from 'node:crypto';
import type { Place } from '@brine/common/errors/source-error.ts';
import type { Value } from '@brine/common/values/value.ts';

/** Text of an event, which a placeholder stands for while a reactor file is printed and parsed. */
export interface Piece {
  readonly text: string;
  /** For a list, mapping or bytes, whose placeholder is the only item of a list. */
  readonly value?: Value;
  /** Set by `json` and its like: the text as it is written between double quotes. */
  readonly escaped?: string;
  /** Whether it has been through `quote`. */
  readonly quoted?: boolean;
  /** Set by `quote`: the text as it is written between a shell's single quotes. */
  readonly shellEscaped?: string;
  /** Whether some of it may be the author's text, which can no longer be told from the event's. */
  readonly mixed?: boolean;
  /** Where it was first printed. */
  place?: Place;
}

/** A placeholder within a text. */
export interface Occurrence {
  readonly piece: Piece;
  readonly start: number;
  readonly isWhole: boolean;
  /** What it stands for there. */
  readonly text: string;
}

// A serializer's placeholder holds a tab. It is still `\t` after parsing if what the serializer
// wrote lies inside another text, where the piece must be escaped too.
const PLACEHOLDER = /\['⟦(\d+)⟧'\]|(?:⟦|\\u27e6)(\d+)(\t|\\t)?(?:⟧|\\u27e7)/gi;

/** The placeholders of one render. They are plain words to YAML and JSON. */
export class Placeholders {
  readonly #pieces = new Map<string, Piece>();
  /** So that nothing in an event or a file is taken for one. */
  readonly #nonce = randomInt(2 ** 47);

  issue(piece: Piece): string {
    const id = `${this.#nonce}${this.#pieces.size}`;
    this.#pieces.set(id, piece);
    return `⟦${id}${piece.escaped === undefined ? '' : '\t'}⟧`;
  }

  replace(masked: string, by: (occurrence: Occurrence) => string): string {
    return masked.replace(
      PLACEHOLDER,
      (
        match: string,
        listed: string | undefined,
        id: string,
        tab: string | undefined,
        start: number,
      ) => {
        const piece = this.#pieces.get(listed ?? id);
        if (!piece) return match;
        if (listed && piece.value === undefined)
          return `['${by({ piece, start: start + 2, isWhole: false, text: piece.text })}']`;
        // YAML takes away the quotes of a value that is nothing but `{{ x | quote }}`.
        const inQuotes = masked.lastIndexOf("'", start) >= 0;
        const written = tab === '\\t' ? piece.escaped : inQuotes ? piece.shellEscaped : undefined;
        return by({ piece, start, isWhole: match === masked, text: written ?? piece.text });
      },
    );
  }

  expand(masked: string): string {
    return this.replace(masked, ({ text }) => text);
  }

  within(masked: string): Occurrence[] {
    const found: Occurrence[] = [];
    this.replace(masked, (occurrence) => String(found.push(occurrence)));
    return found;
  }

  /** The list, mapping or bytes that a parsed value stands for. */
  collectionIn(value: Value): Piece | undefined {
    if (!Array.isArray(value) || value.length !== 1 || typeof value[0] !== 'string')
      return undefined;
    const [{ piece, isWhole } = {}] = this.within(value[0]);
    return isWhole && piece?.value !== undefined && !value[0].startsWith('[') ? piece : undefined;
  }
}
