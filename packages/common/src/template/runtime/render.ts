import { BrineError } from '../../errors/error.ts';
import { checkLimit } from '../../python/limits.ts';
import type { Source } from '../../trees/source.ts';
import type { Value } from '../../values/value.ts';
import { SaltFunctions } from '../salt/functions.ts';
import type { FunctionTable, Scope } from '../scope.ts';
import { GLOBALS } from './globals.ts';
import { Loader } from './loader.ts';
import type { Module } from './module.ts';
import { Output } from './output.ts';
import type { Template } from './template.ts';

/** The state of one top-level render, shared by all that it imports and by nothing else. */
export class Render {
  readonly loader: Loader;
  /** Imports without context, which run once. */
  readonly modules = new Map<string, Module>();
  readonly #fetched = new Map<string, Value>();
  #functions: FunctionTable | undefined;
  #lastCapture: Output | undefined;
  #steps = 0;
  #depth = 0;

  constructor(
    readonly scope: Scope,
    compile: (source: Source) => Template,
  ) {
    this.loader = new Loader(scope, compile);
  }

  /** Gets the costly variables that `template` names. */
  async fetchGlobals({ names, functionModules }: Template): Promise<void> {
    const needs = (name: string): boolean =>
      (names.has(name) || names.has('show_full_context')) &&
      !this.#fetched.has(name) &&
      !this.scope.variables.has(name);
    for (const [name, fetch] of this.scope.lazy) {
      if (needs(name)) this.#fetched.set(name, await fetch());
    }
    if (needs('salt') || needs('__salt__')) {
      this.#functions ??= await this.scope.functions();
      const salt = new SaltFunctions(this.#functions);
      this.#fetched.set('salt', salt).set('__salt__', salt);
    }
    if (names.has('salt') || names.has('__salt__'))
      await this.#functions?.prepare?.(functionModules);
  }

  global(name: string): Value | undefined {
    if (this.scope.variables.has(name)) return this.scope.variables.get(name);
    return this.#fetched.has(name) ? this.#fetched.get(name) : GLOBALS.get(name);
  }

  globalNames(): string[] {
    const { variables, lazy } = this.scope;
    return [...variables.keys(), ...lazy.keys(), 'salt', ...GLOBALS.keys()];
  }

  notesOnNone(): readonly string[] {
    return this.#functions?.notes?.() ?? [];
  }

  /** Counts one loop turn or call against the limits. */
  step(): void {
    this.#steps += 1;
    checkLimit('steps', this.#steps);
    const { deadline } = this.scope;
    if (deadline !== undefined && performance.now() > deadline) {
      throw new BrineError('over the time limit for rendering');
    }
  }

  /** Runs something that may recur. A fault ends the render, so the depth need not be restored. */
  nest(run: () => void | Promise<void>): void | Promise<void> {
    this.step();
    this.#depth += 1;
    checkLimit('calls', this.#depth);
    const leave = (): void => void (this.#depth -= 1);
    const running = run();
    return running ? running.then(leave) : leave();
  }

  /** The text that `run` prints. */
  capture(run: (output: Output) => void | Promise<void>): string | Promise<string> {
    const output = new Output();
    const running = this.nest(() => run(output));
    return running ? running.then(() => this.captured(output)) : this.captured(output);
  }

  /** The text of `output`, which `outputOf` can trace back until the next capture ends. */
  captured(output: Output): string {
    this.#lastCapture = output;
    return this.scope.instrument?.captured?.(output.text()) ?? output.text();
  }

  outputOf(text: string): Output | undefined {
    return this.#lastCapture?.text() === text ? this.#lastCapture : undefined;
  }
}
