import { Collection, Generator, Range } from '@brine/common/python/collections.ts';
import { BuiltinFunction } from '@brine/common/python/object.ts';
import { Undefined } from '@brine/common/python/undefined.ts';
import { Module } from '@brine/common/template/runtime/module.ts';
import { emptyLike } from '@brine/common/values/copy.ts';
import { repr } from '@brine/common/values/repr.ts';
import { Dict, Opaque, tuple, Tuple, type Value } from '@brine/common/values/value.ts';
import { WatchedDict } from '@brine/common/values/watched-dict.ts';
import { Placeholders } from './placeholders.ts';
import { isWord } from './plain-text.ts';

/** What the operands of an operation hold. */
export interface OperandSummary {
  readonly texts: Set<string>;
  readonly numbers: Set<number>;
  readonly objects: Set<object>;
  /** Whether any of it may have come of the event. */
  derived: boolean;
  hasEventMapping: boolean;
  /** Whether it has an object, such as a namespace, whose content cannot be masked. */
  hasOpaque: boolean;
}

/**
 * Tracks which values of a render came from its event. A string cannot be tagged, so it is known by
 * content: the author's text counts as the event's if it equals a text read from the event.
 */
export class TaintTracker {
  readonly placeholders = new Placeholders();
  readonly #derived = new Set<string>();
  /** Text that came wholly from the event, and is more than one plain word. */
  readonly #raw = new Set<string>();
  /** The event's words, and the words made of them. */
  readonly #words = new Set<string>();
  /**
   * Text that mixes the author's with the event's. It stays mixed even if the event holds the same.
   */
  readonly #mixed = new Set<string>();
  /** Text that the author put together, with placeholders for the event's parts. */
  readonly #masks = new Map<string, string>();
  /** Lists and mappings whose shape the event chose, its bytes, and methods taken from its values. */
  readonly #objects = new WeakSet<object>();
  readonly #generated = new WeakMap<Generator, Value[]>();

  /** The event's tag or data, for the template. A field counts from when the template reads it. */
  track(value: Value): Value {
    if (!(value instanceof Dict)) {
      this.taint(value);
      return value;
    }
    const watched: WatchedDict = new WatchedDict(value, (read) => {
      if (read !== undefined) return this.taint(value.get(read) ?? null);
      for (const [key, item] of value) {
        this.taint(key);
        if (!watched.wasRead(key)) this.taint(item);
      }
    });
    this.#objects.add(watched);
    return watched;
  }

  isEventWord(text: string): boolean {
    return this.#words.has(text);
  }

  isRaw(text: string): boolean {
    return this.#raw.has(text);
  }

  isDerived(text: string): boolean {
    return this.#derived.has(text);
  }

  /** A generator whose items can be seen without using it up. */
  generator(items: Value[]): Generator {
    const generator = new Generator(items);
    this.#generated.set(generator, items);
    return generator;
  }

  #children(value: Value): Value[] | undefined {
    if (value instanceof Dict) return [...value].flat();
    // What a module printed is followed as a macro's output is.
    if (value instanceof Module) return [];
    if (value instanceof Generator) return this.#generated.get(value);
    if (value instanceof Collection) return value instanceof Range ? [] : value.toData();
    return Array.isArray(value) ? value : undefined;
  }

  summarise(operands: readonly Value[]): OperandSummary {
    const found: OperandSummary = {
      texts: new Set(),
      numbers: new Set(),
      objects: new Set(),
      derived: false,
      hasEventMapping: false,
      hasOpaque: false,
    };
    const visit = (value: Value): void => {
      if (typeof value === 'string') {
        found.texts.add(value);
        found.derived ||= this.#derived.has(value);
      }
      if (typeof value === 'number') found.numbers.add(value);
      if (typeof value !== 'object' || value === null || found.objects.has(value)) return;
      found.objects.add(value);
      const children = this.#children(value);
      const isOpaque = !children && value instanceof Opaque && !(value instanceof Undefined);
      found.hasOpaque ||= isOpaque;
      found.derived ||= isOpaque || this.#objects.has(value);
      found.hasEventMapping ||= value instanceof Dict && this.#objects.has(value);
      children?.forEach(visit);
    };
    operands.forEach(visit);
    return found;
  }

  /** Marks a value as the event's. With `operands`, only the parts that they did not hold. */
  taint(value: Value, operands?: OperandSummary): void {
    if (typeof value === 'string' && !operands?.texts.has(value)) {
      this.#derived.add(value);
      (isWord(value) ? this.#words : this.#raw).add(value);
    }
    if (typeof value !== 'object' || value === null || operands?.objects.has(value)) return;
    operands?.objects.add(value);
    const hasNewKey = (mapping: Dict): boolean =>
      [...mapping.keys()].some((key) => typeof key === 'string' && !operands?.texts.has(key));
    const isChosen =
      value instanceof Dict
        ? !operands || operands.hasEventMapping || hasNewKey(value)
        : !operands && Array.isArray(value);
    if (isChosen || value instanceof Uint8Array || value instanceof BuiltinFunction)
      this.#objects.add(value);
    for (const child of this.#children(value) ?? []) this.taint(child, operands);
  }

  /**
   * Marks the texts of a result that may include the author's: all that do not derive from
   * `subject` alone.
   */
  noteMixed(result: Value, subject: Value, operands: OperandSummary): void {
    const isPure = typeof subject === 'string' && !this.#mixed.has(subject);
    if (isPure && operands.texts.size === 1) return;
    for (const text of this.summarise([result]).texts) {
      // What is picked out of a list or mapping stays as it was.
      const isKept =
        typeof subject === 'string' ? isPure && subject.includes(text) : operands.texts.has(text);
      if (!isKept) this.#mixed.add(text);
    }
  }

  isEventObject(value: Value): boolean {
    return typeof value === 'object' && value !== null && this.#objects.has(value);
  }

  /** The text that a masked one stands for. From now on it is masked so. */
  unmask(masked: string): string {
    const text = this.placeholders.expand(masked);
    this.#derived.add(text);
    if (text !== masked) this.#masks.set(text, masked);
    const [first] = this.placeholders.within(masked);
    if (first && (!first.isWhole || first.piece.mixed)) this.#mixed.add(text);
    return text;
  }

  maskText(text: string): string {
    return this.#raw.has(text)
      ? this.placeholders.issue({ text, mixed: this.#mixed.has(text) })
      : (this.#masks.get(text) ?? text);
  }

  /** A value with placeholders for the event's text, and for its lists and mappings. */
  mask(value: Value): Value {
    if (this.isEventObject(value)) return [this.placeholders.issue({ text: repr(value), value })];
    return typeof value === 'string'
      ? this.maskText(value)
      : this.mapItems(value, (item) => this.mask(item));
  }

  /** A list or mapping with each item and key changed; anything else as it is. */
  mapItems(value: Value, change: (item: Value) => Value): Value {
    if (value instanceof Dict) {
      const copy = emptyLike(value);
      for (const [key, item] of value) copy.set(change(key), change(item));
      return copy;
    }
    const items =
      value instanceof Range || value instanceof Module
        ? undefined
        : this.#children(value)?.map((item) => change(item));
    return items && value instanceof Tuple ? tuple(items) : (items ?? value);
  }
}
