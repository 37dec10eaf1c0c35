import { BrineError } from '../../errors/error.ts';
import type { CallingFrame } from '../../python/calling-frame.ts';
import { Range } from '../../python/collections.ts';
import { DICT_METHODS, updateDict } from '../../python/dict-methods.ts';
import { asInteger, refusal } from '../../python/expect.ts';
import { BuiltinFunction, PythonObject } from '../../python/object.ts';
import { show } from '../../python/show.ts';
import { type Builtins, define } from '../../python/signature.ts';
import { OrderedDict } from '../../values/ordered.ts';
import { repr } from '../../values/repr.ts';
import { Dict, Opaque, truthy, tuple, type Value } from '../../values/value.ts';

const LOREM =
  'lorem ipsum dolor sit amet consectetur adipiscing elit sed do tempor ut labore magna';

class Namespace extends PythonObject {
  readonly typeName = 'Namespace';

  constructor(readonly fields: Dict) {
    super();
  }

  override attribute(name: string): Value | undefined {
    return this.fields.get(name);
  }

  override repr(): string {
    return `<Namespace ${repr(this.fields)}>`;
  }
}

export function setField(namespace: Value, name: string, value: Value): void {
  if (!(namespace instanceof Namespace)) {
    throw refusal("'set' can change a field only of a namespace()", namespace);
  }
  namespace.fields.set(name, value);
}

class Cycler extends PythonObject {
  readonly typeName = 'Cycler';
  #position = 0;

  constructor(private readonly choices: Value[]) {
    super();
    if (choices.length === 0) throw new BrineError('cycler needs items to cycle through');
  }

  #moveTo(position: number, result: Value): Value {
    this.#position = position % this.choices.length;
    return result;
  }

  override attribute(name: string): Value | undefined {
    const current = (): Value => this.choices[this.#position] ?? null;
    if (name === 'current') return current();
    if (name === 'items') return tuple(this.choices);
    if (name === 'pos') return this.#position;
    if (name === 'reset') return new BuiltinFunction(name, null, () => this.#moveTo(0, null));
    if (name !== 'next') return undefined;
    return new BuiltinFunction(name, null, () => this.#moveTo(this.#position + 1, current()));
  }
}

class DictType extends BuiltinFunction<null> {
  override attribute(name: string): Value | undefined {
    const method = name === 'fromkeys' ? DICT_METHODS[name] : undefined;
    return method && new BuiltinFunction(name, new Dict(), method);
  }
}

function joiner(separator: Value): Value {
  let calls = 0;
  return new BuiltinFunction('joiner', null, () => (calls++ === 0 ? '' : separator));
}

function lipsum(paragraphs: number, html: boolean, least: number, most: number): string {
  const words = LOREM.split(' ');
  const below = (limit: number): number => Math.floor(Math.random() * limit);
  const texts = Array.from(new Range(0, paragraphs, 1).iterate(), () => {
    const count = new Range(1, least + below(most - least), 1);
    return `${['Lorem', ...Array.from(count.iterate(), () => words[below(words.length)])].join(' ')}.`;
  });
  return html ? texts.map((text) => `<p>${text}</p>`).join('\n') : texts.join('\n\n');
}

/** `ifelse(target, value, target, value, ..., default)`, where a target may be a boolean too. */
function ifelse(args: Value[], kwargs: Dict | undefined, frame: CallingFrame): Promise<Value> {
  const asTarget = (test: Value): Value => (test === true ? '*' : test === false ? 'not *' : test);
  const isTest = (i: number): boolean => i % 2 === 0 && i < args.length - 1;
  const targeted = args.map((value, i) => (isTest(i) ? asTarget(value) : value));
  return frame.callFunction('match.ifelse', targeted, kwargs);
}

function fullContext(frame: CallingFrame): Dict {
  const entries = frame.variables();
  return new Dict(
    entries.map(([key, value]) => [key, value instanceof Opaque ? value.repr() : value]),
  );
}

const FUNCTIONS: Builtins<null, Value | Promise<Value>> = {
  range: define('start stop? step?', (_, first, stop?: Value, step = 1) =>
    stop === undefined
      ? new Range(0, asInteger(first), 1)
      : new Range(asInteger(first), asInteger(stop), asInteger(step)),
  ),
  dict: (_, args, kwargs) => updateDict(new Dict(), args, kwargs),
  odict: (_, args, kwargs) => updateDict(new OrderedDict(), args, kwargs),
  namespace: (_, args, kwargs) => new Namespace(updateDict(new Dict(), args, kwargs)),
  cycler: (_, args) => new Cycler(args),
  joiner: define('sep?', (_, separator = ', ') => joiner(separator)),
  lipsum: define('n? html? min? max?', (_, count = 5, html = true, least = 20, most = 100) =>
    lipsum(asInteger(count), truthy(html), asInteger(least), asInteger(most)),
  ),
  raise: define('msg', (_, message) => {
    throw new BrineError(`TemplateError: ${show(message)}`);
  }),
  ifelse: (_, args, kwargs, frame) => ifelse(args, kwargs, frame),
  show_full_context: (_, _args, _kwargs, frame) => fullContext(frame),
};

/** Jinja's global functions and Salt's. */
export const GLOBALS: ReadonlyMap<string, Value> = new Map(
  Object.entries(FUNCTIONS).map(([name, run]) => [
    name,
    new (name === 'dict' ? DictType : BuiltinFunction<null>)(name, null, run),
  ]),
);
