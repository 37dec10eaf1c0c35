import * as z from 'zod';
import { callOf, type Call } from '@brine/common/cli/arguments.ts';
import { returnerNames } from '@brine/common/config/returners.ts';
import { formatPlace, SourceError, type Place } from '@brine/common/errors/source-error.ts';
import { didYouMean } from '@brine/common/errors/suggest.ts';
import { warnOnce, type Log } from '@brine/common/log/log.ts';
import { returnToOf } from '@brine/common/protocol/return-to.ts';
import { TARGET_TYPES } from '@brine/common/targeting/target-types.ts';
import type { Rendered } from '@brine/common/template/scope.ts';
import { str } from '@brine/common/values/repr.ts';
import { describeIssue, mapping, numeric, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, typeName, type Value } from '@brine/common/values/value.ts';
import type { Reaction } from './work.ts';

const KINDS = ['local', 'cmd', 'runner', 'caller', 'wheel'];

const target = z.union([scalarText, z.array(scalarText)], 'expected the minions to target');
const targetType = z.enum(TARGET_TYPES).default('glob');
const order = z
  .union([numeric, z.enum(['first', 'last'])], "expected a number, 'first' or 'last'")
  .default(10_000)
  .transform((given) => (given === 'first' ? -Infinity : given === 'last' ? Infinity : given));

const isPairs = (value: Value): value is Dict[] =>
  Array.isArray(value) && value.every((item) => item instanceof Dict);

/** One entry such as `local.cmd.run: [...]`. Each setting is taken once, and those left are warned of. */
class Entry {
  readonly #settings = new Dict();
  readonly #name: string;

  constructor(
    key: Value,
    body: Value,
    private readonly place: Place,
  ) {
    if (body !== null && !Array.isArray(body)) this.#fail(`${str(key)} needs a list of settings`);
    const items = body ?? [];
    this.#name = [key, ...items.filter((item) => !(item instanceof Dict))].map(str).join('.');
    for (const [name, value] of items.flatMap((item) => (item instanceof Dict ? [...item] : []))) {
      if (this.#settings.has(name)) this.#fail(`${str(name)} is given twice`);
      this.#settings.set(name, value);
    }
  }

  #fail(reason: string): never {
    throw new SourceError(reason, this.place);
  }

  #take<T>(name: string, schema: z.ZodType<T>): T {
    const parsed = schema.safeParse(this.#settings.get(name) ?? undefined);
    this.#settings.delete(name);
    return parsed.success ? parsed.data : this.#fail(`${name}: ${describeIssue(parsed.error)}`);
  }

  #takeValue(name: string): Value {
    const value = this.#settings.get(name) ?? null;
    this.#settings.delete(name);
    return value;
  }

  /** `args` holds keywords, or for `caller` it may hold positional arguments. */
  #newCall(fun: string, kind: string): Call {
    const given = this.#takeValue('args') ?? [];
    if (given instanceof Dict) return { fun, args: [], kwargs: given };
    if (isPairs(given))
      return { fun, args: [], kwargs: new Dict(given.flatMap((pair) => [...pair])) };
    if (kind === 'caller' && Array.isArray(given)) return { fun, args: given, kwargs: new Dict() };
    return this.#fail('args: expected a list of `name: value`; positional arguments go under arg');
  }

  #oldCall(fun: string, kind: string): Call {
    const args = [this.#takeValue('arg') ?? []].flat();
    const kwargs = this.#take('kwarg', mapping.optional()) ?? new Dict();
    if (kind === 'local' || kind === 'cmd') return callOf(fun, args, kwargs);
    if (kind === 'caller') return { fun, args, kwargs };
    const others = [...this.#settings];
    this.#settings.clear();
    return { fun, args, kwargs: new Dict([...kwargs, ...others]) };
  }

  #reaction(): Reaction {
    const [, kind = this.#name, fun] = /^(\w+)\.([\w-]+\.\w+)$/.exec(this.#name) ?? [];
    if (fun === undefined || !KINDS.includes(kind)) {
      const hint =
        didYouMean(kind, KINDS) || '; expected local, runner, caller or wheel, then a function';
      this.#fail(`'${this.#name}' is not a reaction${hint}`);
    }
    const origin = { file: this.place.file, line: this.place.line, fun: this.#name };
    const call = this.#settings.has('args') ? this.#newCall(fun, kind) : this.#oldCall(fun, kind);
    const runner = (changes: Partial<Call>): Reaction => ({
      kind: 'runner',
      ...origin,
      call: { ...call, ...changes },
    });
    if (kind === 'runner') return runner({});
    if (kind === 'wheel') return runner({ fun: this.#name });
    if (kind === 'caller') return runner({ fun: 'salt.cmd', args: [fun, ...call.args] });
    const aim = {
      target: this.#take('tgt', target),
      targetType: this.#take('tgt_type', targetType),
      delimiter: this.#take('delimiter', z.string().min(1).optional()),
    };
    const returnTo = returnToOf(
      this.#take('ret', returnerNames),
      this.#take('ret_config', scalarText.optional()),
      this.#take('ret_kwargs', mapping.optional()),
    );
    const metadata = this.#take('metadata', mapping.optional());
    return { kind: 'local', ...origin, call, target: aim, returnTo, metadata };
  }

  parse(log: Log): { order: number; reaction: Reaction } {
    const parsed = { order: this.#take('order', order), reaction: this.#reaction() };
    for (const name of this.#settings.keys())
      warnOnce(log, `${formatPlace(this.place)}: ${str(name)} has no effect in this reaction`);
    return parsed;
  }
}

/** A rendered file's reactions, each with its `order`. One fault refuses the whole file. */
export function parseReactions(
  rendered: Rendered,
  file: string,
  log: Log,
): { order: number; reaction: Reaction }[] {
  const all = rendered.value ?? new Dict();
  if (!(all instanceof Dict))
    throw new SourceError(`expected a mapping of reactions, not a ${typeName(all)}`, { file });
  return [...all].flatMap(([id, body]) => {
    const place = rendered.placeOf(all, id) ?? { file };
    const entries = typeof body === 'string' ? new Dict([[body, null]]) : body;
    if (!(entries instanceof Dict))
      throw new SourceError(`'${str(id)}' holds no reaction, such as local.cmd.run`, place);
    return Array.from(entries, ([key, settings]) =>
      new Entry(key, settings, rendered.placeOf(entries, key) ?? place).parse(log),
    );
  });
}
