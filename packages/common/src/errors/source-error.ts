import { BrineError } from './error.ts';

/** A place in a user's file. Lines and columns count from 1. */
export interface Place {
  readonly file: string;
  readonly line?: number;
}

/** A place with the text of its line, and the part of it to underline. */
export interface Excerpt extends Place {
  readonly source?: string;
  readonly column?: number;
  readonly length?: number;
}

const MAX_SHOWN_COLUMNS = 160;

export function formatPlace({ file, line }: Place): string {
  return line === undefined ? file : `${file}:${line}`;
}

function formatExcerpt({ line, source, column, length = 1 }: Excerpt): string[] {
  if (source === undefined || line === undefined) return [];
  const start = Math.max(0, (column ?? 0) - MAX_SHOWN_COLUMNS / 2);
  const shown = source.slice(start, start + MAX_SHOWN_COLUMNS).replaceAll('\t', ' ');
  const rows = [`  ${line} | ${shown}`];
  if (column !== undefined) {
    const indent = Math.max(0, column - 1 - start);
    const carets = '^'.repeat(Math.max(1, Math.min(length, shown.length - indent)));
    rows.push(`  ${' '.repeat(String(line).length)} | ${' '.repeat(indent)}${carets}`);
  }
  return rows;
}

/** A fault at a known place. `reason` and the excerpt may quote the file; the place never does. */
export class SourceError extends BrineError {
  constructor(
    readonly reason: string,
    readonly place: Excerpt,
    readonly trail: readonly string[] = [],
  ) {
    const steps = trail.map((step) => `  ${step}`);
    super([`${formatPlace(place)}: ${reason}`, ...formatExcerpt(place), ...steps].join('\n'));
  }

  /** The same fault with one more step of how it was reached, such as `imported by a.sls:3`. */
  reachedBy(step: string): SourceError {
    return new SourceError(this.reason, this.place, [...this.trail, step]);
  }
}
