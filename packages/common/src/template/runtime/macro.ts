import { BrineError } from '../../errors/error.ts';
import { didYouMean } from '../../errors/suggest.ts';
import { PythonObject } from '../../python/object.ts';
import { repr, str } from '../../values/repr.ts';
import { Dict, dict, tuple, type Value } from '../../values/value.ts';
import type { Frame } from './frame.ts';
import type { Output } from './output.ts';

export interface MacroShape {
  readonly name: string;
  readonly parameters: readonly string[];
  /** Whether the body uses the variable of that name, and so takes more than its parameters. */
  readonly varargs: boolean;
  readonly kwargs: boolean;
  readonly caller: boolean;
}

export class Macro extends PythonObject {
  readonly typeName = 'Macro';

  constructor(
    private readonly shape: MacroShape,
    private readonly run: (output: Output, values: (Value | undefined)[]) => void | Promise<void>,
  ) {
    super();
  }

  override repr(): string {
    return `<Macro ${repr(this.shape.name)}>`;
  }

  override attribute(name: string): Value | undefined {
    const { shape } = this;
    return dict({
      name: shape.name,
      arguments: tuple(shape.parameters),
      catch_varargs: shape.varargs,
      catch_kwargs: shape.kwargs,
      caller: shape.caller,
    }).get(name);
  }

  override call(args: Value[], kwargs: Dict | undefined, frame: Frame): string | Promise<string> {
    const { name, parameters, varargs } = this.shape;
    if (args.length > parameters.length && !varargs) {
      throw new BrineError(`macro '${name}' takes not more than ${parameters.length} argument(s)`);
    }
    const rest = new Dict(kwargs);
    const take = (key: string): Value | undefined => {
      const value = rest.get(key);
      rest.delete(key);
      return value;
    };
    const values = parameters.map((key, i) => (i < args.length ? args[i] : take(key)));
    const caller = this.shape.caller
      ? (take('caller') ?? frame.missing(() => `macro '${name}' was not called by a 'call' tag`))
      : undefined;
    if (!this.shape.kwargs) for (const key of rest.keys()) throw this.#unexpected(str(key));
    values.push(varargs ? tuple(args.slice(parameters.length)) : undefined, rest, caller);
    return frame.render.capture((output) => this.run(output, values));
  }

  #unexpected(key: string): BrineError {
    const { name, parameters } = this.shape;
    if (parameters.includes(key)) return new BrineError(`macro '${name}' got '${key}' twice`);
    const hint = didYouMean(key, parameters);
    return new BrineError(`macro '${name}' takes no keyword argument '${key}'${hint}`);
  }
}
