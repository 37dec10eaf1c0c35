import { BrineError } from '../errors/error.ts';
import { wrapText } from './wrap.ts';

export interface BannerStyle {
  readonly width: number;
  readonly comment: string;
  readonly border: string;
}

const lengthOf = (text: string): number => Array.from(text).length;

/** Tabs stop every 8 columns, and any other white space is one space. */
function flattened(text: string): string {
  const expanded = text.replace(/(?<![^\t\n\r])[^\t\n\r]*\t/g, (run) =>
    run.slice(0, -1).padEnd(8 * Math.ceil(run.length / 8)),
  );
  return expanded.replace(/[\n-\r]/g, ' ');
}

/** The lines of a framed comment: a centred title, and a text below it. */
export function bannerLines(title: string, text: string, style: BannerStyle): string[] {
  const { width, comment, border } = style;
  const [left, right] = [comment.trimEnd(), comment.trim()];
  const inside = width - lengthOf(left + right);
  const room = inside - 2;
  if (room <= 0) throw new BrineError('Width is too small to render banner');
  const framed = (line: string, before: number): string =>
    `${left} ${' '.repeat(before)}${line}${' '.repeat(room - before - lengthOf(line))} ${right}`;
  // An odd space goes to the left only where the room is odd too, as with Python's `center`.
  const centred = (line: string): string =>
    framed(line, Math.floor((room - lengthOf(line) + (room % 2)) / 2));
  const rule = comment + (Array.from(border)[0] ?? '').repeat(inside) + right;
  const gap = comment + ' '.repeat(Math.max(0, width - 2 * lengthOf(comment))) + comment;
  return [
    rule,
    gap,
    ...wrapText(flattened(title), room).map(centred),
    gap,
    ...wrapText(flattened(text), room).map((line) => framed(line, 0)),
    rule,
  ];
}
