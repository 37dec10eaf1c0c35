import { Collection, Generator } from '../../python/collections.ts';
import { BuiltinFunction } from '../../python/object.ts';
import type { AnyBuiltin, Instrument, Intrinsics } from '../../template/runtime/instrument.ts';
import { INTRINSICS } from '../../template/runtime/intrinsics.ts';
import { Dict, isValue, Opaque, type Value } from '../../values/value.ts';
import { leavesOf, type Provenance } from './provenance.ts';
import type { Replay } from './replay.ts';

type Operation = (...operands: never[]) => unknown;

const CALCULATIONS = [
  'add',
  'subtract',
  'concatenate',
  'multiply',
  'divide',
  'floorDivide',
  'modulo',
  'power',
  'negate',
  'slice',
] as const;

const KEY_AT_END = /([^\s'"{,]+)['"]?: +['"]?$/;
const MAX_KEY_LENGTH = 200;

/** The items of each generator that was read in advance. */
const itemsOf = new WeakMap<Generator, Value[]>();

/** Reads a generator in advance. A fault is thrown only when the template reads that far. */
function readAhead(source: Generator): Generator {
  const items: Value[] = [];
  const faults: unknown[] = [];
  try {
    for (const item of source.iterate()) items.push(item);
  } catch (error) {
    faults.push(error);
  }
  function* replay(): Iterable<Value> {
    yield* items;
    if (faults.length > 0) throw faults[0];
  }
  const copy = new Generator(replay());
  itemsOf.set(copy, items);
  return copy;
}

function asData(value: Value): Value {
  if (value instanceof Generator) return itemsOf.get(value) ?? [];
  return value instanceof Collection ? value.toData() : value;
}

/** Tells `provenance` of all that a template works out and prints. */
export function instrumentFor(provenance: Provenance, replay: Replay): Instrument {
  /** `select` gives the operands that the result is made from, or undefined to pass it over. */
  function observed<Run extends Operation>(
    run: Run,
    select: (...operands: Parameters<Run>) => Value[] | undefined,
  ): Run {
    return ((...operands: Parameters<Run>) => {
      const given = run(...operands);
      // A promise is the answer of a host or a server, which no operand accounts for.
      const inputs = isValue(given) && select(...operands);
      if (!inputs) return given;
      const result = given instanceof Generator ? readAhead(given) : given;
      provenance.computed(inputs.map(asData), asData(result));
      return result;
    }) as Run;
  }
  // The last is the operator's position.
  const operandsOf = (...all: unknown[]): Value[] => all.slice(0, -1).filter(isValue);
  const isScalar = (value: Value): boolean => typeof value !== 'object';
  const intrinsics: Intrinsics = {
    ...INTRINSICS,
    ...Object.fromEntries(
      CALCULATIONS.map((name) => [name, observed<Operation>(INTRINSICS[name], operandsOf)]),
    ),
    item: observed(INTRINSICS.item, (text, at) => (isScalar(text) ? [text, at] : undefined)),
    loopAttribute: observed(INTRINSICS.loopAttribute, (_, name) =>
      /index|length/.test(name) ? [] : undefined,
    ),
    call: observed(INTRINSICS.call, (callee, args) =>
      callee instanceof BuiltinFunction && callee.name === 'range' ? args : undefined,
    ),
    callMethod: observed(INTRINSICS.callMethod, (target, _, args, kwargs = new Dict()) =>
      isScalar(target) ? [target, ...args, ...kwargs.values()] : undefined,
    ),
    print(output, value, origin, frame) {
      provenance.printed(asData(value));
      const key =
        typeof value === 'boolean' && KEY_AT_END.exec(output.text().slice(-MAX_KEY_LENGTH))?.[1];
      if (key) provenance.printedFlag(key, value === true);
      INTRINSICS.print(output, value, origin, frame);
    },
  };
  return {
    intrinsics,
    builtin(plain) {
      const inputsOf = (...[input, args, kwargs]: Parameters<AnyBuiltin>): Value[] => [
        input,
        ...args,
        ...(kwargs?.values() ?? []),
      ];
      const steady: AnyBuiltin = (...operands) => {
        const result = plain(...operands);
        if (typeof result !== 'string' && typeof result !== 'number') return result;
        const inputs = [operands[0], operands[1], operands[2] ?? null];
        const isData = leavesOf(inputs).every((leaf) => !(leaf instanceof Opaque));
        return isData ? replay.answer(plain, inputs, () => result) : result;
      };
      return observed(steady, inputsOf);
    },
    captured: (printed) => printed,
  };
}
