import { BrineError } from '../../errors/error.ts';
import { didYouMean } from '../../errors/suggest.ts';
import { divide, floorDivide, negate, positive, power } from '../../python/arithmetic.ts';
import * as operators from '../../python/operators.ts';
import { slice, toList, unpack } from '../../python/sequences.ts';
import { checkExtent, show } from '../../python/show.ts';
import { Undefined } from '../../python/undefined.ts';
import { escapeHtml } from '../../text/html.ts';
import { repr } from '../../values/repr.ts';
import { Dict, truthy, tuple, type Value } from '../../values/value.ts';
import { attribute, call, callMethod, item, withKeywords } from './access.ts';
import { runBlock } from './blocks.ts';
import { extend, importModule, include } from './composition.ts';
import type { Frame } from './frame.ts';
import { setField } from './globals.ts';
import { Loop, loopAttribute } from './loop.ts';
import { Macro } from './macro.ts';
import { type PrintedBy, Output } from './output.ts';

function named(value: Value | undefined, name: string, frame: Frame, at: number): Value {
  if (value !== undefined) return value;
  return frame.missing(() => {
    const { file, context, render } = frame;
    const known = [...context.variables.keys(), ...render.globalNames(), ...file.template.names];
    return `'${name}' is undefined${didYouMean(name, known)}`;
  }, at);
}

function print(output: Output, value: Value, origin: PrintedBy, frame: Frame): void {
  const text = value instanceof Dict ? repr(checkExtent(value), undefined, true) : show(value);
  output.write(text, frame.render.outputOf(text) ?? origin);
}

/** Everything that generated code can name. */
export const INTRINSICS = {
  ...operators,
  divide,
  floorDivide,
  negate,
  positive,
  power,
  attribute,
  call,
  callMethod,
  item,
  loopAttribute,
  named,
  setField,
  slice,
  withKeywords,
  Dict,
  Loop,
  Macro,
  Output,
  toList,
  truthy,
  tuple,
  unpack,
  extend,
  importModule,
  include,
  print,
  runBlock,
  escapeIf: (enabled: boolean, value: Value): Value => (enabled ? escapeHtml(show(value)) : value),
  noArgument: (name: string, frame: Frame): Value =>
    frame.missing(() => `the macro's parameter '${name}' was not given`),
  /** This one prints as nothing even where other missing values are errors. */
  noElse: ({ source }: Frame, at: number): Value =>
    new Undefined(() => "the inline 'if' was false, and has no 'else'", false, { source, at }),
  fail(reason: string): never {
    throw new BrineError(reason);
  },
};
