import { Collection } from '../../python/collections.ts';
import { BuiltinFunction, PythonObject } from '../../python/object.ts';
import { Undefined } from '../../python/undefined.ts';
import { moduleOf } from '../../registry/registry.ts';
import { str } from '../../values/repr.ts';
import { Dict, type Value } from '../../values/value.ts';
import type { Frame } from '../runtime/frame.ts';
import type { FunctionTable } from '../scope.ts';

/** A missing value goes through as it is: a default that is never used does no harm. */
const asArgument = (value: Value): Value => (value instanceof Collection ? value.toData() : value);

class SaltFunction extends PythonObject {
  readonly typeName = 'function';

  constructor(
    private readonly table: FunctionTable,
    private readonly name: string,
  ) {
    super();
  }

  override repr(): string {
    return `<function ${this.name}>`;
  }

  override call(
    args: Value[],
    kwargs: Dict | undefined,
    frame: Frame,
    at: number,
  ): Value | Promise<Value> {
    const keywords = new Dict();
    if (kwargs) for (const [key, value] of kwargs) keywords.set(key, asArgument(value));
    const blame = (error: unknown): never => {
      const missing = [...args, ...keywords.values()].find((value) => value instanceof Undefined);
      throw missing?.error() ?? error;
    };
    try {
      const result = this.table.call(
        this.name,
        args.map(asArgument),
        keywords,
        frame.source.place(at),
      );
      return result instanceof Promise ? result.catch(blame) : result;
    } catch (error) {
      return blame(error);
    }
  }
}

/** `salt.pillar`, on the way to `salt.pillar.get`. */
class SaltModule extends PythonObject {
  readonly typeName = 'module';

  constructor(
    private readonly table: FunctionTable,
    private readonly name: string,
  ) {
    super();
  }

  override attribute(name: string): Value | undefined {
    const full = `${this.name}.${name}`;
    return this.table.has(full) ? new SaltFunction(this.table, full) : undefined;
  }

  override lacks(): { what: string; known: Iterable<string> } {
    const own = this.table.names(this.name);
    const known = own.map((name) => name.slice(this.name.length + 1));
    return { what: `a function of the module ${this.name}`, known };
  }
}

/** A template's `salt`. */
export class SaltFunctions extends PythonObject {
  readonly typeName = 'AliasedLoader';

  constructor(private readonly table: FunctionTable) {
    super();
  }

  override item(key: Value): Value | undefined {
    return typeof key === 'string' && this.table.has(key)
      ? new SaltFunction(this.table, key)
      : undefined;
  }

  override attribute(name: string): Value | undefined {
    if (name === 'get')
      return this.#method(([key = null, fallback = null]) => this.item(key) ?? fallback);
    if (name === 'keys') return this.#method(() => [...this.table.names()]);
    return this.table.names(name).length > 0 ? new SaltModule(this.table, name) : undefined;
  }

  #method(run: (args: Value[]) => Value): Value {
    return new BuiltinFunction('salt', null, (_, args) => run(args));
  }

  override contains(name: Value): boolean {
    return this.item(name) !== undefined;
  }

  override lacks(key: Value): { what: string; known: Iterable<string> } {
    const reasons = this.table.reasons?.(moduleOf(str(key))) ?? [];
    if (reasons.length > 0) return { what: `available: ${reasons.join('; ')}`, known: [] };
    const names = this.table.names();
    return { what: 'an available function', known: [...names, ...new Set(names.map(moduleOf))] };
  }
}
