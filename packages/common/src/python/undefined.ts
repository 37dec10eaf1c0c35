import { BrineError } from '../errors/error.ts';
import type { Value } from '../values/value.ts';
import { PythonObject } from './object.ts';
import type { TemplateText } from './template-text.ts';

interface Lookup {
  readonly source: TemplateText;
  readonly at: number;
}

export class UndefinedError extends BrineError {
  constructor(
    message: string,
    readonly origin: Lookup | undefined,
  ) {
    super(message);
  }
}

/** A missing value. A strict one can only be tested for; a lenient one is also empty and false. */
export class Undefined extends PythonObject {
  readonly typeName = 'Undefined';

  constructor(
    private readonly explain: () => string,
    readonly isStrict: boolean,
    private readonly origin?: Lookup,
  ) {
    super();
  }

  error(): UndefinedError {
    return new UndefinedError(this.explain(), this.origin);
  }

  #ifLenient<T>(result: T): T {
    if (this.isStrict) throw this.error();
    return result;
  }

  override repr(): string {
    return 'Undefined';
  }

  override text(): string {
    return this.#ifLenient('');
  }

  override equals(other: Value): boolean {
    return this.#ifLenient(other instanceof Undefined && other.#ifLenient(true));
  }

  override iterate(): Iterable<Value> {
    return this.#ifLenient([]);
  }

  override size(): number {
    return this.#ifLenient(0);
  }

  override call(): never {
    throw this.error();
  }

  override toData(): never {
    throw this.error();
  }
}
