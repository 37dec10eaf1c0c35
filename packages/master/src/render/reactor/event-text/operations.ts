import { dumpJson } from '@brine/common/json/dump.ts';
import { Generator } from '@brine/common/python/collections.ts';
import { checkExtent } from '@brine/common/python/show.ts';
import type { Value } from '@brine/common/values/value.ts';
import type { Occurrence, Piece } from './placeholders.ts';
import { isWord } from './plain-text.ts';
import { isInertInShell } from './shell-script.ts';
import type { TaintTracker, OperandSummary } from './taint-tracker.ts';

/** An operation of a template, as a function of its operands. */
export type Operation = (operands: Value[]) => Value | Promise<Value>;

/** Runs an operation, and records which parts of its result came from the event. */
export type Rule = (
  tracker: TaintTracker,
  operands: Value[],
  run: Operation,
) => Value | Promise<Value>;

const holdsNoText = (value: Value): boolean =>
  value === null || (typeof value !== 'string' && typeof value !== 'object');

/** The default rule: whatever an operation makes from the event's text counts as the event's. */
export const transforming: Rule = (tracker, operands, run) => {
  const record = (given: Value): Value => {
    if (holdsNoText(given)) return given;
    const result = given instanceof Generator ? given.toData() : given;
    const summary = tracker.summarise(operands);
    if (summary.derived) {
      tracker.taint(result, summary);
      tracker.noteMixed(result, operands[0] ?? null, summary);
    }
    return given instanceof Generator && Array.isArray(result) ? tracker.generator(result) : result;
  };
  const result = run(operands);
  return result instanceof Promise ? result.then(record) : record(result);
};

/** For `extend` and `update`, whose result is their first operand. */
export const changing: Rule = (tracker, operands, run) => {
  const [target = null, ...given] = operands;
  if (!tracker.summarise(given).derived) return run(operands);
  const summary = tracker.summarise(operands);
  const result = run(operands);
  if (typeof target === 'object' && target !== null) summary.objects.delete(target);
  tracker.taint(target, summary);
  return result;
};

function runMasked(run: Operation, masked: () => Value[]): unknown {
  try {
    return run(masked());
  } catch {
    // The real operands gave a result, so the operation reads the text that the placeholders hide.
    return undefined;
  }
}

/** If only plain words went in, any other text that comes out was not written by the author. */
const hasOnlyWords = ({ texts }: OperandSummary): boolean => [...texts].every(isWord);

const CHARACTER_FORMAT = /%(?:\([^)]*\))?[-+ #*.\d]*[hlL]?c|:[^{}]*(?:\{[^{}]*\})?c\}/;

/** `'%c' % 59` is `;`. Numbers are not followed, so any may be the event's. */
const makesCharacter = ({ texts, numbers }: OperandSummary, result: string): boolean =>
  numbers.size > 0 &&
  [...texts].some((text) => CHARACTER_FORMAT.test(text)) &&
  Array.from(result).some((one) => numbers.has(one.codePointAt(0) ?? 0) && !isWord(one));

function assemble(mask: (tracker: TaintTracker, operands: Value[]) => Value[]): Rule {
  return (tracker, operands, run) => {
    const summary = tracker.summarise(operands);
    const result = run(operands);
    if (typeof result !== 'string') return transforming(tracker, operands, () => result);
    const hasCharacter = makesCharacter(summary, result);
    if (!summary.derived && !hasCharacter) return result;
    tracker.noteMixed(result, hasCharacter ? null : (operands[0] ?? null), summary);
    if (summary.texts.has(result)) return result;
    const canMask = !summary.hasOpaque && !hasCharacter;
    const masked = canMask ? runMasked(run, () => mask(tracker, operands)) : undefined;
    if (
      !isWord(result) &&
      typeof masked === 'string' &&
      tracker.placeholders.expand(masked) === result &&
      !hasOnlyWords(summary)
    )
      return tracker.unmask(masked);
    tracker.taint(result, summary);
    return result;
  };
}

/**
 * For operations that join texts, such as `~` and `format`. Each is run again on placeholders. If
 * that gives the same text, it shows which parts are the author's. If not, all of it is the
 * event's.
 */
export const assembling = assemble((tracker, operands) => operands.map((one) => tracker.mask(one)));

/** `join` takes a list apart, so only its items are masked. */
export const joining = assemble((tracker, operands) => {
  const items = (value: Value): Value =>
    typeof value === 'string'
      ? tracker.maskText(value)
      : tracker.mapItems(value, (item) => tracker.mask(item));
  return operands.map((one, i) => (i === 1 ? tracker.mapItems(one, items) : items(one)));
});

function serialized({ text, piece: { quoted, mixed } }: Occurrence, alone: unknown): Piece {
  const written = typeof alone === 'string' && /^".*"$/.test(alone) ? alone : dumpJson(text);
  return { text, quoted, mixed, escaped: written.slice(1, -1) };
}

/** For `json` and its like. They are given placeholders, which remember that. */
export const serializing: Rule = (tracker, [input = null, ...rest], run) => {
  const summary = tracker.summarise([checkExtent(input)]);
  // Its options, such as `indent`, are printed as they are.
  const options = tracker.summarise(rest);
  if (
    !summary.derived ||
    summary.hasOpaque ||
    [...options.texts].some((text) => tracker.isRaw(text))
  )
    return transforming(tracker, [input, ...rest], run);
  const { placeholders } = tracker;
  const runOn = (text: string): unknown => runMasked(run, () => [text, ...rest]);
  const mask = (value: Value): Value =>
    typeof value === 'string'
      ? placeholders.replace(tracker.maskText(value), (found) =>
          placeholders.issue(serialized(found, runOn(found.text))),
        )
      : tracker.mapItems(value, mask);
  const masked = run([mask(input), ...rest]);
  return typeof masked === 'string' ? tracker.unmask(masked) : masked;
};

/** What YAML reads as its own syntax within a plain text. */
const YAML_SYNTAX = /: | #|\n/;

/** One placeholder stands for all of the text, so that YAML sees none of it. */
export const quoting: Rule = (tracker, operands, run) => {
  const [text, ...rest] = operands;
  if (typeof text !== 'string' || !tracker.isDerived(text))
    return transforming(tracker, operands, run);
  const masked = tracker.maskText(text);
  const found = tracker.placeholders.within(masked);
  const placeholder =
    (found.length > 0 || YAML_SYNTAX.test(text)) &&
    tracker.placeholders.issue({
      text,
      quoted: true,
      shellEscaped: text.replaceAll("'", `'"'"'`),
      mixed: found.some((one) => (one.isWhole ? one.piece.mixed : !isInertInShell(one, masked))),
    });
  const result = run([placeholder || text, ...rest]);
  return typeof result === 'string' ? tracker.unmask(result) : result;
};

/** `load_yaml` of the author's text parses placeholders too, so the event's parts add no keys. */
export const loading: Rule = (tracker, operands, run) => {
  const [text, ...rest] = operands;
  if (typeof text !== 'string' || !tracker.isDerived(text) || tracker.isRaw(text))
    return transforming(tracker, operands, run);
  const unmask = (value: Value): Value =>
    typeof value === 'string'
      ? tracker.unmask(value)
      : (tracker.placeholders.collectionIn(value)?.value ?? tracker.mapItems(value, unmask));
  const loaded = run([tracker.maskText(text), ...rest]);
  return loaded instanceof Promise ? loaded.then(unmask) : unmask(loaded);
};
