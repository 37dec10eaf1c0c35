import { BrineError } from '../errors/error.ts';
import { type Dict, Opaque, type Value } from '../values/value.ts';
import type { CallingFrame } from './calling-frame.ts';
import type { Builtin } from './signature.ts';

/** A template's own kind of value. It supports the operations for which it has a method. */
export abstract class PythonObject extends Opaque {
  attribute(_name: string): Value | undefined {
    return undefined;
  }

  item?(key: Value): Value | undefined;
  iterate?(): Iterable<Value>;
  size?(): number;
  contains?(value: Value): boolean;
  call?(
    args: Value[],
    kwargs: Dict | undefined,
    frame: CallingFrame,
    at: number,
  ): Value | Promise<Value>;
  /** For the message about a missing member: `'x' is not WHAT`, and the members there are. */
  lacks?(key: Value): { what: string; known: Iterable<string> };

  override truthy(): boolean {
    return this.size?.() !== 0;
  }
}

/** A global function, or a method with the value that it was taken from. */
export class BuiltinFunction<Self> extends PythonObject {
  readonly typeName = 'builtin_function_or_method';

  constructor(
    readonly name: string,
    private readonly self: Self,
    private readonly run: Builtin<Self, Value | Promise<Value>>,
  ) {
    super();
  }

  override call(
    args: Value[],
    kwargs: Dict | undefined,
    frame: CallingFrame,
    at: number,
  ): Value | Promise<Value> {
    return this.run(this.self, args, kwargs, frame, at);
  }

  override repr(): string {
    return `<built-in method ${this.name}>`;
  }

  /** Salt prints an address here, most often where `d.keys` was meant as `d['keys']`. */
  override text(): never {
    throw new BrineError(
      `'${this.name}' is a function: call it, or write ['${this.name}'] for a key`,
    );
  }
}
