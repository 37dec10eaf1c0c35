import {
  CHOMPING_MODE,
  EVENT_ID,
  getScalarValue,
  parseEvents,
  SCALAR_STYLE,
  YAMLException,
  type Event,
  type ScalarEvent,
} from 'js-yaml';
import { SourceError } from '../errors/source-error.ts';
import { TextLines } from '../errors/text-lines.ts';
import { MAX_DEPTH, TOO_DEEP } from '../values/limits.ts';

const UNPRINTABLE = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]/;
const STANDARD_TAGS = 'tag:yaml.org,2002:';

/** The parser blames indentation for most slips. This names the usual causes by what it met. */
function explain(reason: string, met: string): string {
  if (reason.includes('maxDepth')) return TOO_DEEP;
  if (reason.startsWith('name of an a')) return 'quote a value that starts with * or &';
  if (reason === 'unknown escape sequence') {
    return `unknown escape \\${met} in double quotes; use single quotes or double the backslash`;
  }
  if (!/^(bad indentation|end of the stream)/.test(reason)) return reason;
  if (met === ':')
    return "a key is not allowed here; check the indentation, or quote text with ': '";
  return /[@`%,]/.test(met) ? `quote a value that starts with ${met}` : reason;
}

/** A YAML text and its parser events, which refer to it by offset. */
export class EventStream {
  readonly events: readonly Event[];
  readonly lines: TextLines;
  readonly #text: string;

  constructor(text: string, label: string) {
    this.#text = text.replace(/^\ufeff/, '').replace(/\r\n?|\x85/g, '\n');
    this.lines = new TextLines(this.#text, label);
    const unprintable = UNPRINTABLE.exec(this.#text);
    if (unprintable) {
      const code = unprintable[0].charCodeAt(0).toString(16).padStart(4, '0');
      throw this.#faultAt(unprintable.index, `the control character U+${code} is not allowed`);
    }
    try {
      // The parser counts a scalar, and a key that it tries, as levels too.
      this.events = parseEvents(this.#text, { maxDepth: MAX_DEPTH + 2 });
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      const offset = error.mark?.position ?? 0;
      const reason = explain(error.reason, this.#text.charAt(offset));
      throw this.#faultAt(offset, reason + this.#invisibleCause(offset));
    }
  }

  /** Pasted text brings no-break spaces, which look like YAML's spaces and are not. */
  #invisibleCause(offset: number): string {
    const found = /(?::|^ *-?)\xa0/m.test(this.#text.slice(0, offset + 2));
    return found ? ' (a no-break space, U+00A0, stands for a space here or above)' : '';
  }

  #faultAt(offset: number, reason: string, length?: number): SourceError {
    const shown = Math.min(offset, Math.max(0, this.#text.length - 1));
    return new SourceError(reason, this.lines.excerptAt(shown, length));
  }

  /** A fault in the node that starts with the event at `index`. */
  fault(index: number, reason: string): SourceError {
    const event = this.events[index];
    const length = event?.type === EVENT_ID.SCALAR ? event.valueEnd - event.valueStart : 1;
    return this.#faultAt(this.offsetOf(index), reason, length);
  }

  /** Where a node starts. An empty one has no place, and takes that of what came before it. */
  offsetOf(index: number): number {
    for (let i = index; i >= 0; i -= 1) {
      const event = this.events[i];
      if (event === undefined || !('anchorStart' in event)) continue;
      if ('start' in event) return event.start;
      const offset =
        'valueStart' in event
          ? Math.max(event.valueStart, event.tagStart, event.anchorStart)
          : event.anchorStart;
      if (offset >= 0) return offset;
    }
    return 0;
  }

  anchorOf({ anchorStart, anchorEnd }: { anchorStart: number; anchorEnd: number }): string {
    return this.#text.slice(anchorStart, anchorEnd);
  }

  /** A standard tag by its bare name, such as `int`; any other in full, such as `!reset`. */
  tagOf({ tagStart, tagEnd }: { tagStart: number; tagEnd: number }): string | undefined {
    if (tagStart < 0) return undefined;
    const tag = this.#expand(this.#text.slice(tagStart, tagEnd));
    if (tag.startsWith(STANDARD_TAGS)) return tag.slice(STANDARD_TAGS.length);
    return tag.startsWith('!') ? tag : `!<${tag}>`;
  }

  #expand(tag: string): string {
    if (tag.startsWith('!<')) return tag.slice(2, -1);
    const handle = /^!(?:[\w-]*!)?/.exec(tag)?.[0] ?? '';
    const [document] = this.events;
    for (const directive of document?.type === EVENT_ID.DOCUMENT ? document.directives : []) {
      if (directive.kind === 'tag' && directive.handle === handle) {
        return directive.prefix + tag.slice(handle.length);
      }
    }
    return handle === '!!' ? STANDARD_TAGS + tag.slice(2) : tag;
  }

  textOf(event: ScalarEvent): string {
    const value = getScalarValue(this.#text, event);
    // js-yaml ends a block with a line break even where the file itself has none.
    const unended =
      event.style >= SCALAR_STYLE.LITERAL_BLOCK &&
      event.chomping !== CHOMPING_MODE.STRIP &&
      this.#text[event.valueEnd - 1] !== '\n';
    return unended ? value.slice(0, -1) : value;
  }
}
