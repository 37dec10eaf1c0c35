import { EVENT_ID, SCALAR_STYLE, type Event, type ScalarEvent } from 'js-yaml';
import { BrineError } from '../errors/error.ts';
import { didYouMean } from '../errors/suggest.ts';
import { textOrBytes } from '../text/bytes.ts';
import { asAggregate } from '../values/aggregate.ts';
import { MAX_DEPTH, TOO_DEEP } from '../values/limits.ts';
import { Aggregator } from '../values/merge.ts';
import { OrderedDict } from '../values/ordered.ts';
import { str } from '../values/repr.ts';
import { Dict, tuple, type Value } from '../values/value.ts';
import type { EventStream } from './events.ts';
import { NO_KEYS, type KeyEvents } from './key-events.ts';
import { implicitType, readScalar } from './scalar.ts';

/**
 * - `salt`: SLS, pillar, config files and arguments. `0644` is 644, and a repeated key is an error.
 * - `standard`: the `yaml` serializer. `0644` is octal, and the last of a repeated key wins.
 * - `yamlex`: as `salt`, but repeated keys aggregate or replace.
 */
type Dialect = 'salt' | 'standard' | 'yamlex';

export interface LoadOptions {
  /** `salt` unless given. */
  readonly dialect?: Dialect;
  /** Make every mapping an `OrderedDict`, as the renderers do. */
  readonly ordered?: boolean;
  /** Give `!!binary` that is UTF-8 as text, as `load_yaml` does. */
  readonly binaryAsText?: boolean;
}

interface Anchored {
  readonly value: Value;
  readonly size: number;
  readonly height: number;
}

/** How much aliases may add to a document. Long text counts as one value for each 64 characters. */
const MAX_ALIASED_VALUES = 2_000_000;
/** Stands for a tag that has been dealt with: the node is typed by its looks, quoted or not. */
const BY_LOOKS = '?';
const YAMLEX_TAGS = ['!aggregate', '!reset'];

type Put = (mapping: Dict, key: Value, value: Value) => unknown;

const replace: Put = (mapping, key, value) => mapping.set(key, value);

/** Builds the value of one document from its events. */
export class Constructor {
  readonly #dialect: Dialect;
  #next = 1;
  #size = 0;
  #aliased = 0;
  #depth = 0;
  #deepest = 0;
  /** An anchor whose node is still open is here without a value. */
  readonly #anchors = new Map<string, Anchored | undefined>();

  constructor(
    private readonly stream: EventStream,
    private readonly options: LoadOptions,
    private readonly keyEvents?: KeyEvents,
  ) {
    this.#dialect = options.dialect ?? 'salt';
  }

  document(): Value {
    const { events } = this.stream;
    if (events.length === 0) return null;
    const value = this.#node();
    if (this.#next + 1 < events.length) {
      throw this.stream.fault(this.#next + 2, "a second document starts here; remove the '---'");
    }
    return value;
  }

  #node(givenTag?: string): Value {
    const at = this.#next++;
    const event = this.stream.events[at];
    if (event === undefined || !('anchorStart' in event)) {
      throw this.stream.fault(at, 'a value is missing here');
    }
    if (event.type === EVENT_ID.ALIAS) {
      const value = this.#alias(this.stream.anchorOf(event), at);
      return givenTag === '!aggregate' ? asAggregate(value) : value;
    }
    const tag = givenTag ?? this.stream.tagOf(event);
    if (event.anchorStart < 0) return this.#tagged(event, tag, at);

    const name = this.stream.anchorOf(event);
    if (this.#anchors.has(name)) throw this.stream.fault(at, `the anchor &${name} is set twice`);
    this.#anchors.set(name, undefined);
    const [size, deepest] = [this.#size, this.#deepest];
    this.#deepest = this.#depth;
    const value = this.#tagged(event, tag, at);
    this.#anchors.set(name, {
      value,
      size: this.#size - size,
      height: this.#deepest - this.#depth,
    });
    this.#deepest = Math.max(deepest, this.#deepest);
    return value;
  }

  #alias(name: string, at: number): Value {
    const anchored = this.#anchors.get(name);
    if (anchored === undefined) {
      const reason = this.#anchors.has(name)
        ? `the alias *${name} lies within its own anchor`
        : `the alias *${name} has no anchor before it${didYouMean(name, this.#anchors.keys())}`;
      throw this.stream.fault(at, reason);
    }
    this.#size += anchored.size;
    this.#aliased += anchored.size;
    if (this.#aliased > MAX_ALIASED_VALUES) {
      throw this.stream.fault(at, `aliases expand to more than ${MAX_ALIASED_VALUES} values`);
    }
    this.#reach(this.#depth + anchored.height, at);
    return anchored.value;
  }

  #reach(depth: number, at: number): void {
    if (depth > MAX_DEPTH) throw this.stream.fault(at, TOO_DEEP);
    if (depth > this.#deepest) this.#deepest = depth;
  }

  #tagged(event: Event, tag: string | undefined, at: number): Value {
    if (tag !== undefined && this.#dialect === 'yamlex' && YAMLEX_TAGS.includes(tag)) {
      const value = this.#tagged(event, BY_LOOKS, at);
      return tag === '!aggregate' ? asAggregate(value) : value;
    }
    this.#size += 1;
    if (event.type === EVENT_ID.SCALAR) return this.#scalar(event, tag, at);
    this.#reach(++this.#depth, at);
    const value = event.type === EVENT_ID.MAPPING ? this.#mapping() : this.#sequence();
    this.#depth -= 1;
    this.#next += 1;
    return tag === undefined || tag === '!' || tag === BY_LOOKS
      ? value
      : this.#collectionAs(tag, value, at);
  }

  #scalar(event: ScalarEvent, tag: string | undefined, at: number): Value {
    const text = this.stream.textOf(event);
    this.#size += text.length >> 6;
    if (tag === undefined && event.style !== SCALAR_STYLE.PLAIN) return text;
    if (tag === '!' && event.valueStart < 0) return text;
    const type = tag === undefined || tag === '!' || tag === BY_LOOKS ? implicitType(text) : tag;
    let value: Value | undefined;
    try {
      value = readScalar(type, text, this.#dialect === 'standard');
    } catch (error) {
      throw error instanceof BrineError ? this.stream.fault(at, error.message) : error;
    }
    if (value === undefined) throw this.#tagFault(type, at);
    return value instanceof Uint8Array && this.options.binaryAsText ? textOrBytes(value) : value;
  }

  #collectionAs(tag: string, value: Dict | Value[], at: number): Value {
    if (value instanceof Dict) {
      if (tag === 'map' || tag === 'omap') return value;
      if (tag === 'set') return [...value.keys()];
    } else if (tag === 'seq') {
      return value;
    } else if (tag === 'pairs' || tag === 'omap') {
      const pairs = value.flatMap((item) =>
        item instanceof Dict && item.size === 1 ? [item] : [],
      );
      if (pairs.length === value.length) return pairs.flatMap((pair) => Array.from(pair, tuple));
    }
    throw this.#tagFault(tag, at);
  }

  #tagFault(tag: string, at: number): BrineError {
    if (!tag.startsWith('!')) return this.stream.fault(at, `cannot read this as !!${tag}`);
    const advice = YAMLEX_TAGS.includes(tag)
      ? 'it needs the yamlex renderer'
      : 'quote a value that starts with !';
    return this.stream.fault(at, `unknown tag ${tag}; ${advice}`);
  }

  #atEnd(): boolean {
    return this.stream.events[this.#next]?.type === EVENT_ID.POP;
  }

  #sequence(): Value[] {
    const items: Value[] = [];
    while (!this.#atEnd()) items.push(this.#node());
    return items;
  }

  #newMapping(): Dict {
    return this.options.ordered ? new OrderedDict() : new Dict();
  }

  #mapping(): Dict {
    const own = this.#newMapping();
    let lastKey = NO_KEYS;
    const put = this.#putter();
    let merged: Dict[] | undefined;
    while (!this.#atEnd()) {
      const at = this.#next;
      const event = this.stream.events[at];
      const scalar = event?.type === EVENT_ID.SCALAR ? event : undefined;
      const tag = scalar && this.stream.tagOf(scalar);
      const aggregates = tag === '!aggregate' && this.#dialect === 'yamlex';
      const key = this.#key(aggregates ? BY_LOOKS : undefined);
      if (tag ? tag === 'merge' : key === '<<' && scalar?.style === SCALAR_STYLE.PLAIN) {
        for (const source of this.#mergeSources()) (merged ??= []).push(source);
        continue;
      }
      if (this.#dialect === 'salt' && own.has(key)) {
        throw this.stream.fault(at, `found conflicting ID '${str(key)}': the key appears twice`);
      }
      const value = this.#node(aggregates ? tag : undefined);
      if (tag === '!reset') own.set(key, value);
      else put(own, key, value);
      lastKey = this.keyEvents?.add(lastKey, key, at) ?? NO_KEYS;
    }
    if (merged) return this.#withMerged(merged, own, lastKey);
    this.keyEvents?.assign(own, lastKey);
    return own;
  }

  #key(givenTag?: string): Value {
    const at = this.#next;
    const key = this.#node(givenTag);
    if (key instanceof Dict || Array.isArray(key)) {
      const advice = key instanceof Dict ? '; is this {{ … }} that Jinja did not render?' : '';
      throw this.stream.fault(at, `a mapping or list cannot be a key${advice}`);
    }
    return key;
  }

  /** One for each mapping: an aggregator changes its own results, which aliases later share. */
  #putter(): Put {
    if (this.#dialect !== 'yamlex') return replace;
    const aggregator = new Aggregator();
    return (mapping, key, value) => mapping.set(key, aggregator.join(mapping.get(key), value));
  }

  /** The mappings that `<<` names, the one that wins last. */
  #mergeSources(): Dict[] {
    const at = this.#next;
    const value = this.#node();
    const sources = Array.isArray(value) ? value.toReversed() : [value];
    if (sources.every((source) => source instanceof Dict)) return sources;
    throw this.stream.fault(at, '<< takes a mapping or a list of mappings');
  }

  #withMerged(sources: Dict[], own: Dict, lastOwnKey: number): Dict {
    let lastKey = lastOwnKey;
    const mapping = this.#newMapping();
    const put = this.#putter();
    for (const source of sources) {
      for (const [key, value] of source) {
        if (this.#dialect === 'salt' && own.has(key)) continue;
        put(mapping, key, value);
        const at = own.has(key) ? undefined : this.keyEvents?.find(source, key);
        if (at !== undefined) lastKey = this.keyEvents?.add(lastKey, key, at) ?? NO_KEYS;
      }
    }
    for (const [key, value] of own) put(mapping, key, value);
    this.keyEvents?.assign(mapping, lastKey);
    return mapping;
  }
}
