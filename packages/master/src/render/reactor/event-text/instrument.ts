import type { CallingFrame } from '@brine/common/python/calling-frame.ts';
import { Generator } from '@brine/common/python/collections.ts';
import { BuiltinFunction } from '@brine/common/python/object.ts';
import { toList } from '@brine/common/python/sequences.ts';
import { checkExtent, show } from '@brine/common/python/show.ts';
import { findFilter } from '@brine/common/template/filters/table.ts';
import type {
  AnyBuiltin,
  Instrument,
  Intrinsics,
} from '@brine/common/template/runtime/instrument.ts';
import { INTRINSICS } from '@brine/common/template/runtime/intrinsics.ts';
import { Module } from '@brine/common/template/runtime/module.ts';
import type { Output } from '@brine/common/template/runtime/output.ts';
import { Dict, Opaque, truthy, type Value } from '@brine/common/values/value.ts';
import {
  assembling,
  changing,
  joining,
  loading,
  quoting,
  serializing,
  transforming,
  type Operation,
  type Rule,
} from './operations.ts';
import { losesTextInYaml } from './plain-text.ts';
import type { TaintTracker } from './taint-tracker.ts';

const named = (rule: Rule, names: string): [string, Rule][] =>
  names.split(' ').map((name) => [name, rule]);

const FILTER_RULES = new Map<AnyBuiltin, Rule>(
  [
    ...named(assembling, 'format indent trim replace regex_replace string lower upper'),
    ...named(joining, 'join'),
    ...named(
      serializing,
      'json tojson yaml yaml_encode yaml_dquote yaml_squote dict_to_sls_yaml_params',
    ),
    ...named(quoting, 'quote'),
    ...named(loading, 'load_yaml load_json'),
  ].map(([name, rule]) => [findFilter(name), rule]),
);

const TEXT_METHOD_RULES = new Map([
  ...named(assembling, 'format format_map strip lstrip rstrip replace lower upper'),
  ...named(joining, 'join'),
]);

/** Methods of lists and mappings that only hand over or store values. */
const KEEP_TEXT = new Set(['get', 'pop', 'append', 'items', 'keys', 'values', 'setdefault']);

type Call = (self: Value, args: Value[], kwargs: Dict | undefined) => Value | Promise<Value>;

/**
 * Tracks an event's text through a render, and prints placeholders in its place. So the YAML parser
 * sees only the author's text and single words, however the event's text reached the output.
 */
export class EventTextInstrument implements Instrument {
  readonly intrinsics: Intrinsics;
  #lastCapture: { readonly text: string } | undefined;
  #hasPrintedEvent = false;

  constructor(private readonly tracker: TaintTracker) {
    const plain = INTRINSICS;
    const characters = (value: Value): Value => this.#characters(value);
    const binary =
      (run: (left: Value, right: Value) => Value) =>
      (left: Value, right: Value): Value =>
        this.#now(assembling, [left, right], ([a = null, b = null]) => run(a, b));
    this.intrinsics = {
      ...plain,
      add: binary(plain.add),
      concatenate: (left, right) => show(binary(plain.concatenate)(left, right)),
      modulo: binary(plain.modulo),
      multiply: binary(plain.multiply),
      slice: (target, bounds) =>
        this.#now(transforming, [target], () => plain.slice(target, bounds)),
      escapeIf: (enabled, value) =>
        this.#now(transforming, [value], () => plain.escapeIf(enabled, value)),
      attribute: (target, ...rest) => this.#member(target, plain.attribute(target, ...rest)),
      item: (target, ...rest) => this.#member(target, plain.item(target, ...rest)),
      toList: (value) => plain.toList(characters(value)),
      unpack: (value, count) => plain.unpack(characters(value), count),
      Loop: class extends plain.Loop {
        constructor(...[items, ...rest]: ConstructorParameters<Intrinsics['Loop']>) {
          super(characters(items), ...rest);
        }
      },
      call: (callee, args, kwargs, frame, at) =>
        this.#callObject(callee, args, kwargs, () => plain.call(callee, args, kwargs, frame, at)),
      callMethod: (...call) => this.#callMethod(...call),
      print: (output, value, origin, frame) => {
        const masked = this.#maskPrinted(value, output);
        for (const text of tracker.summarise([masked]).texts) {
          for (const { piece } of tracker.placeholders.within(text))
            piece.place ??= origin.source.line(origin.at);
        }
        plain.print(output, masked, origin, frame);
      },
    };
  }

  builtin(plain: AnyBuiltin): AnyBuiltin {
    const rule = FILTER_RULES.get(plain) ?? transforming;
    return (self, args, kwargs, frame, at) => {
      const [name, ...rest] = args;
      if (plain === findFilter('map') && typeof name === 'string')
        return this.#map(self, name, rest, kwargs, frame);
      return this.#call(rule, self, args, kwargs, (...given) => plain(...given, frame, at));
    };
  }

  captured(printed: string): string {
    const text = this.#hasPrintedEvent ? this.tracker.unmask(printed) : printed;
    this.#lastCapture = { text };
    return text;
  }

  #apply(rule: Rule, operands: Value[], run: Operation): Value | Promise<Value> {
    const asText = (value: Value): Value =>
      value instanceof Module && this.#hasPrintedEvent ? this.captured(value.text()) : value;
    return rule(this.tracker, operands.map(asText), run);
  }

  /** For an operation that never waits. */
  #now(rule: Rule, operands: Value[], run: (operands: Value[]) => Value): Value {
    return this.#apply(rule, operands, run) as Value;
  }

  #call(
    rule: Rule,
    self: Value,
    args: Value[],
    kwargs: Dict | undefined,
    run: Call,
  ): Value | Promise<Value> {
    return this.#apply(rule, [self, args, kwargs ?? null], ([own = null, given, keywords]) =>
      run(own, Array.isArray(given) ? given : [], keywords instanceof Dict ? keywords : undefined),
    );
  }

  /** Item by item, so that `map('quote')` counts as `quote`. */
  #map(
    items: Value,
    name: string,
    args: Value[],
    kwargs: Dict | undefined,
    frame: CallingFrame,
  ): Generator {
    const filter = (item: Value): Value =>
      this.builtin(findFilter(name))(item, args, kwargs, frame) as Value;
    return this.tracker.generator(truthy(items) ? toList(this.#characters(items)).map(filter) : []);
  }

  /** Call before a text is split into characters, so that those count as the event's too. */
  #characters(value: Value): Value {
    if (typeof value === 'string' && this.tracker.isDerived(value))
      for (const character of value) this.tracker.taint(character);
    return value;
  }

  #member(target: Value, found: Value): Value {
    // A method may be called later, as after `{% set f = text.upper %}`.
    const isMethod = found instanceof BuiltinFunction && !(target instanceof Opaque);
    return isMethod || typeof target === 'string'
      ? this.#now(transforming, [target], () => found)
      : found;
  }

  /**
   * A macro's output is already tracked. Any other function is taken to transform its arguments.
   */
  #callObject(
    callee: Value,
    args: Value[],
    kwargs: Dict | undefined,
    run: () => Value | Promise<Value>,
  ): Value | Promise<Value> {
    const before = this.#lastCapture;
    const method = this.tracker.isEventObject(callee) ? callee : null;
    const record = (result: Value): Value =>
      this.#lastCapture !== before && this.#lastCapture?.text === result
        ? result
        : (transforming(this.tracker, [method, args, kwargs ?? null], () => result) as Value);
    const result = run();
    return result instanceof Promise ? result.then(record) : record(result);
  }

  #callMethod(
    ...[target, name, args, kwargs, frame, at]: Parameters<Intrinsics['callMethod']>
  ): Value | Promise<Value> {
    const run: Call = (self, given, keywords) =>
      INTRINSICS.callMethod(self, name, given, keywords, frame, at);
    if (typeof target === 'string')
      return this.#call(TEXT_METHOD_RULES.get(name) ?? transforming, target, args, kwargs, run);
    if (target instanceof Opaque) {
      const callee = INTRINSICS.attribute(target, name, frame, at);
      return this.#callObject(callee, args, kwargs, () => run(target, args, kwargs));
    }
    if (KEEP_TEXT.has(name)) return run(target, args, kwargs);
    return this.#call(
      name === 'extend' || name === 'update' ? changing : transforming,
      target,
      args,
      kwargs,
      run,
    );
  }

  /** Empty text is a value only where one begins; elsewhere a placeholder would be in YAML's way. */
  #wouldLoseText(text: string, output: Output): boolean {
    if (!this.tracker.isEventWord(text) || !losesTextInYaml(text)) return false;
    return text !== '' || /(?:[:-] |[[,] ?)$/.test(output.text().slice(-2));
  }

  #maskPrinted(value: Value, output: Output): Value {
    // What a module printed has its placeholders, and printing a generator is an error.
    if (value instanceof Module || value instanceof Generator) return value;
    const summary = this.tracker.summarise([checkExtent(value)]);
    if (!summary.derived) return value;
    this.#hasPrintedEvent = true;
    if (typeof value === 'string' && this.#wouldLoseText(value, output))
      return this.tracker.placeholders.issue({ text: value });
    if (!summary.hasOpaque) return this.tracker.mask(value);
    return this.tracker.placeholders.issue({ text: show(value) });
  }
}
