import { messageOf } from '../../errors/error.ts';
import { formatPlace, SourceError } from '../../errors/source-error.ts';
import type { CallingFrame } from '../../python/calling-frame.ts';
import { overLimit } from '../../python/limits.ts';
import type { TemplateText } from '../../python/template-text.ts';
import { Undefined, UndefinedError } from '../../python/undefined.ts';
import { moduleOf } from '../../registry/registry.ts';
import { Dict, type Value } from '../../values/value.ts';
import { attribute, item } from './access.ts';
import { Blocks } from './blocks.ts';
import { Output } from './output.ts';
import type { Render } from './render.ts';
import type { Block, TemplateFile } from './template.ts';

/** Variables of the levels around a tag. One that is not yet set is `undefined`. */
export type Locals = readonly (readonly [name: string, value: Value | undefined])[];

/** The variables of a template and of those that it extends. */
export class Context {
  readonly exported = new Map<string, Value>();

  constructor(
    readonly variables = new Map<string, Value>(),
    /** Each block's definitions, the most derived first. */
    readonly blocks = new Map<string, (Block & { readonly file: TemplateFile })[]>(),
  ) {}

  variablesWith(locals: Locals): Map<string, Value> {
    const variables = new Map(this.variables);
    for (const [name, value] of locals) if (value !== undefined) variables.set(name, value);
    return variables;
  }
}

/** One run of a template or block: the `F` of generated code. */
export class Frame implements CallingFrame {
  /** The template that this one extends, and where it says so. */
  parent: { readonly file: TemplateFile; readonly at: number } | undefined;

  constructor(
    readonly render: Render,
    readonly file: TemplateFile,
    readonly context: Context,
  ) {}

  get source(): TemplateText {
    return this.file.template.source;
  }

  get(name: string): Value | undefined {
    if (name === 'self') return new Blocks(this);
    const value = this.context.variables.get(name);
    return value === undefined ? this.render.global(name) : value;
  }

  attribute(target: Value, name: string): Value {
    return attribute(target, name, this);
  }

  item(target: Value, key: Value): Value {
    return item(target, key, this);
  }

  variables(): [string, Value][] {
    const names = [...this.render.globalNames(), ...this.context.variables.keys()];
    return names.map((name) => [name, this.get(name) ?? null]);
  }

  outputOf(text: string): Output | undefined {
    return this.render.outputOf(text);
  }

  /** Runs an execution function for a filter or a global. */
  async callFunction(name: string, args: Value[], kwargs = new Dict()): Promise<Value> {
    const functions = await this.render.scope.functions();
    await functions.prepare?.([moduleOf(name)]);
    return functions.call(name, args, kwargs, { file: this.source.label });
  }

  /** Sets a top-level variable that importers do not see. */
  keep(name: string, value: Value): void {
    this.context.variables.set(name, value);
    this.context.exported.delete(name);
  }

  export(name: string, value: Value): void {
    this.context.variables.set(name, value);
    if (!name.startsWith('_')) this.context.exported.set(name, value);
  }

  /** A missing value. `explain` runs only if using it turns out to be an error. */
  missing(explain: () => string, at?: number): Undefined {
    const origin = at === undefined ? undefined : { source: this.source, at };
    return new Undefined(explain, !this.render.scope.settings.allow_undefined, origin);
  }

  /** What to throw for a fault in the operation at `at`. */
  fault(error: unknown, at: number): SourceError {
    const place = this.source.excerpt(at);
    if (error instanceof SourceError) {
      const words = this.file.template.steps.get(at) ?? 'called from';
      const step = `${words} ${formatPlace(place)}`;
      const isKnown = error.trail.includes(step) || formatPlace(error.place) === formatPlace(place);
      return words === '' || isKnown ? error : error.reachedBy(step);
    }
    const reason = reasonFor(error);
    const notes = /\bNone(Type)?\b/.test(reason) ? this.render.notesOnNone() : [];
    const origin = error instanceof UndefinedError && error.origin?.source.excerpt(error.origin.at);
    if (!origin) return new SourceError(reason, place, notes);
    if (formatPlace(origin) === formatPlace(place)) return new SourceError(reason, origin, notes);
    return new SourceError(reason, place, [`looked up at ${formatPlace(origin)}`, ...notes]);
  }
}

function reasonFor(error: unknown): string {
  if (error instanceof RangeError) {
    if (error.message.includes('call stack')) return overLimit('depth').message;
    if (error.message.includes('string length')) return overLimit('text').message;
  }
  return messageOf(error);
}
