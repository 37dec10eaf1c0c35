import { literal, type Unit } from './unit.ts';

/** One JavaScript function. It is `async` only if something in it may have to wait. */
class Routine {
  waits = false;
  /** How many `break` and `continue` tags it has so far. */
  jumps = 0;
}

/**
 * One scope of template variables. A name is the same JavaScript variable at every level; a level
 * that sets it shadows it with a copy, so the change ends with the level. An unset one is `undefined`.
 *
 * In generated code `F` is the frame, `o` the output, `p` the position of the operation under way,
 * and `t` holds a value from one operator to the next.
 */
export class Level {
  /** Names read here or further in. */
  readonly read = new Set<string>();
  readonly #assigned = new Set<string>();
  /** Names that always have a value here, such as a loop's target. */
  readonly #bound = new Set<string>();
  /** For each name that this level itself mentions, whether it was first surely assigned. */
  readonly #assignedFirst = new Map<string, boolean>();
  /** How many `if`s deep the code being written lies. */
  conditions: number;
  inLoop: boolean;
  /** The code that says whether output is HTML-escaped, within an `autoescape` tag. */
  escapes: string | undefined;
  /** Whether an `extends` tag came earlier, after which the template prints nothing itself. */
  mayExtend = false;

  constructor(
    readonly unit: Unit,
    /** Whether assignments here become the template's exports. */
    readonly isTop = false,
    readonly outer?: Level,
    readonly routine = new Routine(),
  ) {
    this.conditions = outer?.conditions ?? 0;
    this.escapes = outer?.escapes;
    this.inLoop = outer?.routine === routine && outer.inLoop;
  }

  inner(): Level {
    const level = new Level(this.unit, false, this, this.routine);
    level.mayExtend = this.mayExtend;
    return level;
  }

  innerRoutine(): Level {
    return new Level(this.unit, false, this);
  }

  conditionally<T>(write: () => T): T {
    this.conditions += 1;
    const code = write();
    this.conditions -= 1;
    return code;
  }

  /** The value of `code`, awaited only if it is a promise. */
  settled(code: string): string {
    this.routine.waits = true;
    return `((t=${code}) instanceof Promise?await t:t)`;
  }

  #isBound(name: string): boolean {
    return this.#bound.has(name) || (this.outer !== undefined && this.outer.#isBound(name));
  }

  #noteRead(name: string): void {
    this.read.add(name);
    if (this.outer && !this.#bound.has(name)) this.outer.#noteRead(name);
  }

  load(name: string, at: number): string {
    if (!this.#assignedFirst.has(name)) this.#assignedFirst.set(name, false);
    this.#noteRead(name);
    const variable = this.unit.variable(name);
    return this.#isBound(name) ? variable : `named(${variable},${literal(name)},F,${at})`;
  }

  /** The variable to assign `name` to. */
  store(name: string): string {
    if (!this.#assignedFirst.has(name)) this.#assignedFirst.set(name, this.conditions === 0);
    if (this.outer) this.outer.#noteRead(name);
    this.#assigned.add(name);
    return this.unit.variable(name);
  }

  /** As `store`, for a name that is assigned before any other code of this level runs. */
  bind(name: string): string {
    this.#bound.add(name);
    return this.unit.variable(name);
  }

  /** Whether the name is read here without having been assigned first. */
  expects(name: string): boolean {
    return this.read.has(name) && !this.#assignedFirst.get(name);
  }

  #localNames(): string[] {
    if (this.isTop) return [];
    return [...(this.outer ? this.outer.#localNames() : []), ...this.#bound, ...this.#assigned];
  }

  /** The variables that the frame does not hold, for a template that is given the context. */
  locals(): string {
    const names = Array.from(new Set(this.#localNames()));
    return `[${names.map((name) => `[${literal(name)},${this.unit.variable(name)}]`).join()}]`;
  }

  /** `code` as a block with this level's variables. */
  enclose(code: string): string {
    const declarations = Array.from(this.#bound, (name) => `let ${this.unit.variable(name)};`);
    let copies = '';
    for (const name of this.outer ? this.#assigned : new Set([...this.read, ...this.#assigned])) {
      if (this.#bound.has(name)) continue;
      const variable = this.unit.variable(name);
      if (this.outer) copies += `const c${variable}=${variable};`;
      // Jinja hides the context's value of a name that the template assigns before reading it.
      const fromContext = this.#assignedFirst.get(name) ? 'undefined' : `F.get(${literal(name)})`;
      declarations.push(`let ${variable}=${this.outer ? `c${variable}` : fromContext};`);
    }
    return `{${copies}{${declarations.join('')}\n${code}}}`;
  }

  /** `code` as a function that gives its faults their place in the template. */
  asFunction(parameters: string, code: string): string {
    const body = `let p=0,t;try${this.enclose(code)}catch(error){throw F.fault(error,p)}`;
    return `${this.routine.waits ? 'async ' : ''}function(${parameters}){${body}}`;
  }
}
