// What `import … from 'brine'` gives an extension module. docs/extensions.md is the guide.

/** Data with Python's distinctions. A `number` is an integer; every float is a `Float`. */
export type Value = null | boolean | number | bigint | Float | string | Uint8Array | Value[] | Dict;

/** A mapping that keeps its order, and the types of its keys. */
export class Dict extends Map<Value, Value> {
  constructor(entries?: Iterable<readonly [Value, Value]>);
}

export class Float {
  constructor(value: number);
  readonly value: number;
}

/** What Brine accepts from a module: values, and plain objects, Maps and fractions too. */
export type Data = Value | undefined | object;

/** A value as plain JavaScript data. This loses key types, key order and which numbers are floats. */
export function toPlain(value: Value): unknown;

/** The type of an argument. One that is neither optional nor has a default must be given. */
export interface Schema<T> {
  optional(): Schema<T | undefined>;
  default(value: T): Schema<T>;
  /** A sentence on the argument, for `sys.doc`. Call it last. */
  describe(meaning: string): Schema<T>;
  refine(check: (value: T) => boolean, message: string): Schema<T>;
  transform<U>(convert: (value: T) => U): Schema<U>;
}

/** Arguments, in their positional order. */
export type Parameters = Readonly<Record<string, Schema<unknown>>>;
export type Arguments<P extends Parameters> = {
  [Name in keyof P]: P[Name] extends Schema<infer T> ? T : never;
};

/** Argument types. They read YAML as Brine's own functions do: `80` is a string, `'yes'` is true. */
export const z: {
  string(): Schema<string>;
  number(): Schema<number>;
  int(): Schema<number>;
  boolean(): Schema<boolean>;
  enum<const T extends string>(choices: readonly T[]): Schema<T>;
  /** A list, or one item alone. */
  array<T>(item: Schema<T>): Schema<T[]>;
  /** A mapping with these keys and no others. */
  object<P extends Parameters>(fields: P): Schema<Arguments<P>>;
  dict(): Schema<Dict>;
  any(): Schema<Value>;
};

/** Takes the remaining positional arguments, as Python's `*args`. */
export const restArguments: Schema<Value[]>;

/** Takes the keywords that no parameter has, as Python's `**kwargs`. */
export const otherKeywords: Schema<Dict>;

export interface RunOptions {
  readonly cwd?: string;
  /** Variables to add to the job's. */
  readonly env?: Readonly<Record<string, string>>;
  readonly stdin?: string | Uint8Array;
}

export interface Ran {
  /** The exit status, or the negated number of the signal that ended it. */
  readonly code: number;
  readonly stdout: string;
  readonly stderr: string;
}

export interface GrainsContext {
  readonly id: string;
  readonly log: Readonly<Record<'debug' | 'info' | 'warn' | 'error', (message: string) => void>>;
  /** The config, with the user's own keys. */
  opts(this: void): Promise<Dict>;
  grains(this: void): Promise<Dict>;
  /** Runs a program, with no shell. It is killed if the job is. */
  run(this: void, argv: readonly string[], options?: RunOptions): Promise<Ran>;
}

export interface Context extends GrainsContext {
  pillar(this: void): Promise<Dict>;
  /** Calls an execution function. A function's own name gives the built-in one that it overrides. */
  call(this: void, name: string, args?: readonly Data[], kwargs?: object): Promise<Value>;
}

/** What a module exports. */
export interface Definition {
  readonly kind: 'function' | 'state' | 'grains' | 'pillar' | 'beacon' | 'returner' | 'top';
}

type Awaitable<T> = T | Promise<T>;

/** Declares an execution function. `_modules/MODULE.mjs` exports it under the function's name. */
export function defineFunction<P extends Parameters>(spec: {
  readonly summary: string;
  readonly args: P;
  /** `pure`: the answer follows from the arguments, grains, pillar and config, on any host. */
  readonly effect: 'pure' | 'reads-host' | 'changes-host';
  run(this: void, args: Arguments<P>, context: Context): Awaitable<Data | void>;
}): Definition;

/** What a state would do: the result of `unchanged`, `failed` or `change`. */
export interface Plan {
  readonly kind: 'settled' | 'change';
}

/** What really came about, where it differs from the plan. */
export interface Applied {
  readonly result?: boolean;
  readonly changes?: object;
  readonly comment?: string;
}

export function unchanged(comment: string): Plan;
export function failed(comment: string): Plan;

/** `would` is the comment of a dry run, and `did` of a real one. A dry run never calls `apply`. */
export function change(
  changes: object,
  comments: { readonly would: string; readonly did: string },
  apply: () => Awaitable<Applied | void>,
): Plan;

/** Declares a state. `_states/MODULE.mjs` exports it under the state function's name. */
export function defineState<P extends Parameters>(spec: {
  readonly summary: string;
  readonly args: P;
  /** Looks at the host and says what would change. It must change nothing itself. */
  plan(args: Arguments<P>, context: Context): Awaitable<Plan>;
  /** The plan when a watched state changed and `plan` found nothing to change, and for `listen`. */
  onWatch?(args: Arguments<P>, context: Context): Awaitable<Plan>;
}): Definition;

/** Declares grains, for `_grains/NAME.mjs` to export. `context.grains()` gives those so far. */
export function defineGrains(spec: {
  collect(context: GrainsContext): Awaitable<object | void>;
}): Definition;

/**
 * Declares a type of `ext_pillar`, as the default export of `_pillar/TYPE.mjs`. `args` binds what the
 * config has under that name, and `context.pillar()` gives the pillar so far.
 */
export function definePillar<P extends Parameters>(spec: {
  readonly args: P;
  fetch(args: Arguments<P>, context: Context): Awaitable<object | void>;
}): Definition;

/**
 * Declares a beacon, as the default export of `_beacons/NAME.mjs`. `args` binds its options. Each
 * beacon has a process of its own, so the module's variables last from one poll to the next.
 */
export function defineBeacon<P extends Parameters>(spec: {
  readonly args: P;
  /** Gives the events to send. A `tag` in one becomes the end of that event's tag. */
  poll(args: Arguments<P>, context: Context): Awaitable<readonly object[] | void>;
  /** Called when the beacon is stopped, or paused by `disable_during_state_run`. */
  close?(args: Arguments<P>, context: Context): Awaitable<void>;
}): Definition;

/**
 * Declares a returner, as the default export of `_returners/NAME.mjs`. A function that throws is
 * called again later with the same data.
 */
export function defineReturner(spec: {
  /** Takes the return of one job. */
  returner?(ret: Dict, context: Context): Awaitable<unknown>;
  /** Takes some of the master's events, each a mapping of `tag` and `data`. */
  eventReturn?(events: Dict[], context: Context): Awaitable<unknown>;
}): Definition;

/**
 * Declares a type of `master_tops`, as the default export of `_tops/TYPE.mjs`. `settings` is what the
 * config has under that name. It gives lists of SLS names, by environment.
 */
export function defineTop(spec: {
  assign(settings: unknown, context: Context): Awaitable<Record<string, string[]> | void>;
}): Definition;

export {};
