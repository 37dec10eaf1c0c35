import { SourceError } from '../../errors/source-error.ts';
import { overLimit } from '../../python/limits.ts';
import { TemplateText } from '../../python/template-text.ts';
import type { Source } from '../../trees/source.ts';
import { remembered } from '../../values/remember.ts';
import type { AnyBuiltin, Instrument } from '../runtime/instrument.ts';
import { INTRINSICS } from '../runtime/intrinsics.ts';
import type { Code, Template } from '../runtime/template.ts';
import type { Syntax } from '../syntax/options.ts';
import { TemplateParser } from '../syntax/parser.ts';
import { TextCache } from '../text-cache.ts';
import { Level } from './level.ts';
import { compileStatement } from './statements.ts';
import { literal, Unit } from './unit.ts';

/** A compiled template holds code, and no value that a render can change. */
const compiled = new TextCache<Template>(16_000_000);

type Linker = (constants: unknown[], intrinsics: typeof INTRINSICS) => Code;

function generate(unit: Unit, syntax: Syntax): string {
  const body = new TemplateParser(unit.source, syntax).parse();
  const top = new Level(unit, true);
  const root = top.asFunction('F,o', compileStatement(body, top));
  const blocks = Array.from(
    unit.blocks,
    ([name, { code, required }]) => `[${literal(name)},{run:${code},required:${required}}]`,
  );
  // The brackets make V8 compile the function at once, instead of scanning it twice.
  return `'use strict';const {${Object.keys(INTRINSICS).join()}}=R;
    return {root:(${root}),blocks:new Map([${blocks.join()}])}`;
}

function compile({ label, text }: Source, syntax: Syntax): Template {
  const unit = new Unit(new TemplateText(label, text));
  try {
    // oxlint-disable-next-line typescript/no-implied-eval -- template text enters only as literals
    const link = new Function('K', 'R', generate(unit, syntax)) as Linker;
    const { source, steps, functionModules } = unit;
    const names = new Set(unit.variables.keys());
    const { constants } = unit;
    const instrumented = (instrument: Instrument): Code =>
      link(
        constants.map((one) =>
          typeof one === 'function' ? instrument.builtin(one as AnyBuiltin) : one,
        ),
        instrument.intrinsics,
      );
    return { ...link(constants, INTRINSICS), instrumented, source, steps, names, functionModules };
  } catch (error) {
    // A chain of thousands of operators nests without a bracket, and exhausts the stack.
    if (!(error instanceof RangeError)) throw error;
    throw new SourceError(overLimit('syntax').message, { file: label });
  }
}

const syntaxKeys = new WeakMap<Syntax, string>();

export function compileTemplate(source: Source, syntax: Syntax): Template {
  const syntaxKey = remembered(syntaxKeys, syntax, () => JSON.stringify(Object.values(syntax)));
  const key = `${syntaxKey}${source.label.length} ${source.label}${source.text}`;
  return compiled.get(key, () => compile(source, syntax));
}
