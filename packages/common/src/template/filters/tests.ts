import { Range } from '../../python/collections.ts';
import { PythonObject } from '../../python/object.ts';
import { comparisons, modulo } from '../../python/operators.ts';
import { iterableOf } from '../../python/sequences.ts';
import { show } from '../../python/show.ts';
import { type Builtin, type Builtins, define } from '../../python/signature.ts';
import { isLower, isUpper } from '../../python/text-methods.ts';
import { Undefined } from '../../python/undefined.ts';
import { equals } from '../../values/compare.ts';
import { Dict, Float, isInteger, isList, magnitude, type Value } from '../../values/value.ts';

type Test = Builtin<Value, boolean>;

const is = (test: (value: Value) => boolean): Test => define('', test);

function comparing(
  operator: keyof typeof comparisons,
  ...names: string[]
): Builtins<Value, boolean> {
  const test: Test = define(operator === 'in' ? 'seq' : 'other', comparisons[operator]);
  return Object.fromEntries([operator, ...names].map((name) => [name, test]));
}

/** Whatever has a length and items, which takes in mappings and text. */
function isSequence(value: Value): boolean {
  if (value instanceof Undefined) return !value.isStrict;
  return value instanceof PythonObject ? value instanceof Range : iterableOf(value) !== undefined;
}

export const TESTS: Builtins<Value, boolean> = {
  defined: is((value) => !(value instanceof Undefined)),
  undefined: is((value) => value instanceof Undefined),
  none: is((value) => value === null),
  true: is((value) => value === true),
  false: is((value) => value === false),
  boolean: is((value) => typeof value === 'boolean'),
  integer: is(isInteger),
  float: is((value) => value instanceof Float),
  number: is((value) => magnitude(value) !== undefined),
  string: is((value) => typeof value === 'string'),
  mapping: is((value) => value instanceof Dict),
  list: is(isList),
  sequence: is(isSequence),
  iterable: is((value) => iterableOf(value) !== undefined),
  callable: is((value) => value instanceof PythonObject && value.call !== undefined),
  lower: is((value) => isLower(show(value))),
  upper: is((value) => isUpper(show(value))),
  // The compiler answers this one wherever it is written as a test.
  escaped: is(() => false),
  odd: is((value) => equals(modulo(value, 2), 1)),
  even: is((value) => equals(modulo(value, 2), 0)),
  divisibleby: define('num', (value, divisor) => equals(modulo(value, divisor), 0)),
  sameas: define('other', (value, other) => value === other),
  ...comparing('==', 'eq', 'equalto'),
  ...comparing('!=', 'ne'),
  ...comparing('<', 'lt', 'lessthan'),
  ...comparing('<=', 'le'),
  ...comparing('>', 'gt', 'greaterthan'),
  ...comparing('>=', 'ge'),
  ...comparing('in'),
};
