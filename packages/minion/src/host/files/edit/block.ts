import { BrineError } from '@brine/common/errors/error.ts';
import { compilePattern } from '@brine/common/regex/pattern.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { linesOf } from '../diff.ts';
import { blockParameters } from '../parameters.ts';
import { fromRaw, toRaw, withFinalNewline, type TextEdit } from './text-file.ts';

type Block = Arguments<typeof blockParameters>;

/** The text with `body` between each pair of markers, or undefined if it has none. */
function refill(lines: string[], start: string, end: string, body: string): string | undefined {
  let [text, inside, found] = ['', false, false];
  for (const line of lines) {
    if (inside && line.includes(end)) {
      text += body + withFinalNewline(line.slice(line.indexOf(end)));
      [inside, found] = [false, true];
    } else if (!inside) {
      text += line;
      inside = line.includes(start);
    } else if (line.includes(start)) break;
  }
  if (inside)
    throw new BrineError('Unterminated marked block. End of file reached before marker_end.');
  return found ? text : undefined;
}

function placeForNew(lines: string[], block: Block): number {
  if (block.prepend_if_not_found) return 0;
  if (block.append_if_not_found) return lines.length;
  const wanted = block.insert_before_match || block.insert_after_match;
  const at = wanted ? lines.findIndex((line) => compilePattern(wanted).search(fromRaw(line))) : -1;
  if (at === -1) throw new BrineError('Cannot edit marked block. Markers were not found in file.');
  return block.insert_before_match ? at : at + 1;
}

export function blockEdit(block: Block): TextEdit {
  const places = [
    block.append_if_not_found,
    block.prepend_if_not_found,
    block.insert_before_match,
    block.insert_after_match,
  ];
  if (places.filter(Boolean).length > 1) {
    throw new BrineError(
      'Only one of append_if_not_found, prepend_if_not_found, insert_before_match, and insert_after_match is permitted',
    );
  }
  const [start, end] = [toRaw(block.marker_start), toRaw(block.marker_end)];
  const content = toRaw(block.content).replaceAll('\r\n', '\n');
  const body = (block.append_newline ?? !content.endsWith('\n')) ? `${content}\n` : content;
  return (raw) => {
    const lines = linesOf(raw);
    const refilled = refill(lines, start, end, body);
    if (refilled !== undefined) return refilled;
    const at = placeForNew(lines, block);
    const above = withFinalNewline(lines.slice(0, at).join(''));
    return `${above}${start}\n${body}${withFinalNewline(end)}${lines.slice(at).join('')}`;
  };
}
