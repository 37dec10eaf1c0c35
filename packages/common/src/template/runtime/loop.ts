import { BrineError } from '../../errors/error.ts';
import { BuiltinFunction, PythonObject } from '../../python/object.ts';
import { iterate } from '../../python/sequences.ts';
import { equals } from '../../values/compare.ts';
import type { Dict, Value } from '../../values/value.ts';
import { attribute } from './access.ts';
import type { Frame } from './frame.ts';
import type { Output } from './output.ts';

interface Recursion {
  readonly run: (output: Output, items: Value, depth: number) => void | Promise<void>;
  readonly depth: number;
}

/** How many of the coming items each attribute has to see. */
const LOOKS_AHEAD = new Map([
  ['last', 1],
  ['nextitem', 1],
  ['length', Infinity],
  ['revindex', Infinity],
  ['revindex0', Infinity],
]);

/**
 * A `for` loop and its `loop` variable. Items are drawn and tested as late as can be, since the
 * body may change what the test sees.
 */
export class Loop extends PythonObject {
  readonly typeName = 'LoopContext';
  current: Value = null;
  #previous: Value = null;
  #index = -1;
  #lastSeen: Value[] | undefined;
  readonly #items: Iterator<Value>;
  /** Items that passed the test; those from `#taken` on are still to come. */
  #drawn: Value[] = [];
  #taken = 0;

  constructor(
    items: Value,
    private readonly test: ((item: Value) => boolean | Promise<boolean>) | undefined,
    private readonly recursion: Recursion | undefined,
    private readonly frame: Frame,
  ) {
    super();
    this.#items = iterate(items)[Symbol.iterator]();
  }

  get #coming(): number {
    return this.#drawn.length - this.#taken;
  }

  lookAhead(count: number): void | Promise<void> {
    while (this.#coming < count) {
      this.frame.render.step();
      const next = this.#items.next();
      if (next.done) break;
      const passes = this.test?.(next.value) ?? true;
      if (passes instanceof Promise) return this.#lookAheadSlowly(next.value, passes, count);
      if (passes) this.#drawn.push(next.value);
    }
    return undefined;
  }

  async #lookAheadSlowly(first: Value, passes: Promise<boolean>, count: number): Promise<void> {
    if (await passes) this.#drawn.push(first);
    while (this.#coming < count) {
      this.frame.render.step();
      const next = this.#items.next();
      if (next.done) break;
      if (await this.test?.(next.value)) this.#drawn.push(next.value);
    }
  }

  /** Moves to the next item, and says whether there is one. */
  advance(): boolean | Promise<boolean> {
    if (!this.test && this.#coming === 0) {
      this.frame.render.step();
      const next = this.#items.next();
      return !next.done && this.#moveTo(next.value);
    }
    const waiting = this.lookAhead(1);
    return waiting ? waiting.then(() => this.#shift()) : this.#shift();
  }

  #shift(): boolean {
    const item = this.#drawn[this.#taken];
    if (item === undefined) return false;
    this.#taken += 1;
    if (this.#coming === 0) [this.#drawn, this.#taken] = [[], 0];
    return this.#moveTo(item);
  }

  #moveTo(item: Value): true {
    this.#previous = this.current;
    this.current = item;
    this.#index += 1;
    return true;
  }

  override attribute(name: string): Value | undefined {
    const waiting = this.lookAhead(LOOKS_AHEAD.get(name) ?? 0);
    if (!waiting) return this.known(name);
    waiting.catch(() => undefined);
    throw new BrineError(`this loop's test calls a function, so read '${name}' as loop.${name}`);
  }

  /** An attribute, given that the loop has looked far enough ahead. */
  known(name: string): Value | undefined {
    const index = this.#index;
    switch (name) {
      case 'index':
        return index + 1;
      case 'index0':
        return index;
      case 'first':
        return index === 0;
      case 'last':
        return this.#coming === 0;
      case 'length':
        return index + 1 + this.#coming;
      case 'revindex':
        return this.#coming + 1;
      case 'revindex0':
        return this.#coming;
      case 'depth':
        return (this.recursion?.depth ?? 0) + 1;
      case 'depth0':
        return this.recursion?.depth ?? 0;
      case 'previtem':
        return index > 0 ? this.#previous : this.frame.missing(() => 'there is no previous item');
      case 'nextitem':
        if (this.#coming > 0) return this.#drawn[this.#taken];
        return this.frame.missing(() => 'there is no next item');
      case 'cycle':
        return new BuiltinFunction(name, null, (_, choices) => this.#cycle(choices));
      case 'changed':
        return new BuiltinFunction(name, null, (_, values) => this.#changed(values));
      default:
        return undefined;
    }
  }

  #cycle(choices: Value[]): Value {
    const choice = choices[this.#index % choices.length];
    if (choice === undefined) throw new BrineError('loop.cycle needs items to cycle through');
    return choice;
  }

  #changed(values: Value[]): boolean {
    const changed = !this.#lastSeen || !equals(this.#lastSeen, values);
    this.#lastSeen = values;
    return changed;
  }

  override call([items]: Value[], _: Dict | undefined, frame: Frame): string | Promise<string> {
    const { recursion } = this;
    if (!recursion) throw new BrineError("only a loop marked 'recursive' can be called");
    if (items === undefined) throw new BrineError('loop() needs the items to loop over');
    return frame.render.capture((output) => recursion.run(output, items, recursion.depth + 1));
  }
}

/** `loop.name`, which has to wait when looking ahead runs a test that does. */
export function loopAttribute(
  loop: Value,
  name: string,
  frame: Frame,
  at: number,
): Value | Promise<Value> {
  const waiting = loop instanceof Loop && loop.lookAhead(LOOKS_AHEAD.get(name) ?? 0);
  if (waiting) return waiting.then(() => attribute(loop, name, frame, at));
  return attribute(loop, name, frame, at);
}
