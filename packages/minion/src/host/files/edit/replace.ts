import { BrineError } from '@brine/common/errors/error.ts';
import { compilePattern, type Pattern } from '@brine/common/regex/pattern.ts';
import type { PatternFlags } from '@brine/common/regex/syntax.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { replaceParameters } from '../parameters.ts';
import { plainText, toRaw, withFinalNewline, type TextEdit } from './text-file.ts';

const namesCarriageReturn = (text: string): boolean => /\r|\\(r|x0d|015)/i.test(text);

const bytePattern = (source: string, flags: PatternFlags): Pattern =>
  compilePattern(toRaw(source), { ...flags, ascii: true });

export function findsPattern(bytes: Buffer, source: string, flags: PatternFlags): boolean {
  const raw = namesCarriageReturn(source) ? bytes.toString('latin1') : plainText(bytes);
  return bytePattern(source, flags).search(raw) !== undefined;
}

export function replaceEdit(wanted: Arguments<typeof replaceParameters>): TextEdit {
  const { append_if_not_found: append, prepend_if_not_found: prepend } = wanted;
  if (append && prepend) {
    throw new BrineError('Only one of append and prepend_if_not_found is permitted');
  }
  const repl = toRaw(wanted.repl);
  const addition = toRaw(wanted.not_found_content ?? wanted.repl);
  const folded = (raw: string): string => (wanted.flags.ignoreCase ? raw.toLowerCase() : raw);
  const alreadyIn = (raw: string): boolean =>
    folded(`\n${raw}\n`.replaceAll('\r\n', '\n')).includes(folded(`\n${addition}\n`));
  const pattern = bytePattern(wanted.pattern, wanted.flags);
  const edit = (raw: string): string => {
    const [edited, count] = pattern.subn(
      wanted.backslash_literal ? () => repl : repl,
      raw,
      wanted.count,
    );
    if (count > 0 || !(append || prepend) || alreadyIn(raw)) return edited;
    return prepend ? `${addition}\n${raw}` : `${withFinalNewline(raw)}${addition}\n`;
  };
  return Object.assign(edit, { seesCarriageReturns: namesCarriageReturn(wanted.pattern) });
}
