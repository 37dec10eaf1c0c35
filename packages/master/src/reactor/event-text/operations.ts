import { dumpJson } from '@brine/common/json/dump.ts';
import { Generator } from '@brine/common/template/python/collections.ts';
import { checkExtent } from '@brine/common/template/python/show.ts';
import type { Value } from '@brine/common/values/value.ts';
import { isWord } from './ordinary.ts';
import type { Occurrence, Piece } from './placeholders.ts';
import type { Provenance, Survey } from './provenance.ts';

/** An operation of a template, as a function of its operands. */
export type Operation = (operands: Value[]) => Value | Promise<Value>;

/** Runs an operation, and records what of its result came of the event. */
export type Rule = (
  provenance: Provenance,
  operands: Value[],
  run: Operation,
) => Value | Promise<Value>;

const holdsNoText = (value: Value): boolean =>
  value === null || (typeof value !== 'string' && typeof value !== 'object');

/** The rule for all that has no other: whatever it makes from the event's text is the event's. */
export const transforming: Rule = (provenance, operands, run) => {
  const record = (given: Value): Value => {
    if (holdsNoText(given)) return given;
    const result = given instanceof Generator ? given.toData() : given;
    const survey = provenance.survey(operands);
    if (survey.derived) provenance.taint(result, survey);
    return given instanceof Generator && Array.isArray(result)
      ? provenance.generator(result)
      : result;
  };
  const result = run(operands);
  return result instanceof Promise ? result.then(record) : record(result);
};

/** For `extend` and `update`, whose result is their first operand. */
export const changing: Rule = (provenance, operands, run) => {
  const [target = null, ...given] = operands;
  if (!provenance.survey(given).derived) return run(operands);
  const survey = provenance.survey(operands);
  const result = run(operands);
  if (typeof target === 'object' && target !== null) survey.objects.delete(target);
  provenance.taint(target, survey);
  return result;
};

function runMasked(run: Operation, masked: () => Value[]): unknown {
  try {
    return run(masked());
  } catch {
    // The real operands gave a result, so this one looks into what the placeholders hide.
    return undefined;
  }
}

/** Only words went in, so anything more that comes out is not the author's. */
const makesSyntax = ({ texts }: Survey, result: string): boolean =>
  !isWord(result) && [...texts].every(isWord);

function assemble(mask: (provenance: Provenance, operands: Value[]) => Value[]): Rule {
  return (provenance, operands, run) => {
    const survey = provenance.survey(operands);
    const result = run(operands);
    if (typeof result !== 'string') return transforming(provenance, operands, () => result);
    if (!survey.derived || survey.texts.has(result)) return result;
    const masked = survey.hasOpaque ? undefined : runMasked(run, () => mask(provenance, operands));
    if (
      typeof masked === 'string' &&
      provenance.placeholders.expand(masked) === result &&
      !makesSyntax(survey, result)
    )
      return provenance.unmask(masked);
    provenance.taint(result, survey);
    return result;
  };
}

/**
 * For what puts texts together, as `~` and `format` do. It is run again on placeholders. If that gives
 * the same text, it shows which parts are the author's; if not, all of it is the event's.
 */
export const assembling = assemble((provenance, operands) =>
  operands.map((one) => provenance.mask(one)),
);

/** `join` takes a list apart, so only its items are masked. */
export const joining = assemble((provenance, operands) => {
  const items = (value: Value): Value =>
    typeof value === 'string'
      ? provenance.maskText(value)
      : provenance.mapItems(value, (item) => provenance.mask(item));
  return operands.map((one, i) => (i === 1 ? provenance.mapItems(one, items) : items(one)));
});

/** A filter that makes any text safe. It is given placeholders, which remember that. */
function escaping(escape: (occurrence: Occurrence, run: (text: string) => unknown) => Piece): Rule {
  return (provenance, [input = null, ...rest], run) => {
    const survey = provenance.survey([checkExtent(input)]);
    // Its options, such as `indent`, are printed as they are.
    const options = provenance.survey(rest);
    if (
      !survey.derived ||
      survey.hasOpaque ||
      [...options.texts].some((text) => provenance.isRaw(text))
    )
      return transforming(provenance, [input, ...rest], run);
    const { placeholders } = provenance;
    const runOn = (text: string): unknown => runMasked(run, () => [text, ...rest]);
    const mask = (value: Value): Value =>
      typeof value === 'string'
        ? placeholders.replace(provenance.maskText(value), (found) =>
            placeholders.issue(escape(found, runOn)),
          )
        : provenance.mapItems(value, mask);
    const masked = run([mask(input), ...rest]);
    return typeof masked === 'string' ? provenance.unmask(masked) : masked;
  };
}

export const serializing = escaping(({ text, piece: { quoted } }, run) => {
  const alone = run(text);
  const written = typeof alone === 'string' && /^".*"$/.test(alone) ? alone : dumpJson(text);
  return { text, quoted, escaped: written.slice(1, -1) };
});

export const quoting = escaping(({ text }) => ({
  text,
  quoted: true,
  shellEscaped: text.replaceAll("'", `'"'"'`),
}));

/** `load_yaml` of the author's text parses placeholders too, so the event's parts add no keys. */
export const loading: Rule = (provenance, operands, run) => {
  const [text, ...rest] = operands;
  if (typeof text !== 'string' || !provenance.isDerived(text) || provenance.isRaw(text))
    return transforming(provenance, operands, run);
  const unmask = (value: Value): Value =>
    typeof value === 'string'
      ? provenance.unmask(value)
      : (provenance.placeholders.collectionIn(value)?.value ?? provenance.mapItems(value, unmask));
  const loaded = run([provenance.maskText(text), ...rest]);
  return loaded instanceof Promise ? loaded.then(unmask) : unmask(loaded);
};
