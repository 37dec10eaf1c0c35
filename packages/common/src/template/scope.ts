import type { Place } from '../errors/source-error.ts';
import type { Log } from '../log/log.ts';
import type { Source } from '../trees/source.ts';
import type { Tree } from '../trees/tree.ts';
import type { Dict, Value } from '../values/value.ts';
import type { Instrument } from './runtime/instrument.ts';

/** How a function comes by its answer, which the master needs when it compares two pillar compiles. */
export interface AnswerTraits {
  /** The answer is made from the arguments alone. */
  readonly calculation?: boolean;
  /** It reads no grain and may answer differently each time, so the first answer is replayed. */
  readonly unsteady?: boolean;
}

/** The execution functions, as a template's `salt` offers them. */
export interface FunctionTable {
  /** Makes the other methods right for these modules, or for all. */
  prepare?(modules?: Iterable<string>): Promise<void>;
  /** The dotted names of one module, or of all. */
  names(module?: string): readonly string[];
  has(name: string): boolean;
  call(name: string, args: Value[], kwargs: Dict, from: Place): Value | Promise<Value>;
  traitsOf?(name: string): AnswerTraits;
  /** Why calls in this render gave None, for an error about None to pass on. */
  notes?(): readonly string[];
  /** Why a tree's own module could not be loaded. */
  reasons?(module: string): readonly string[];
  /** What the `run()` of a Python source returns, given these global variables. */
  runPython?(this: void, source: Source, variables: ReadonlyMap<string, Value>): Promise<Value>;
}

/** The config keys that bear on rendering. Both daemons' configs have them. */
export interface RenderSettings {
  readonly renderer: string;
  readonly jinja_env: Dict;
  readonly jinja_sls_env: Dict;
  readonly jinja_trim_blocks: boolean;
  readonly jinja_lstrip_blocks: boolean;
  readonly allow_undefined: boolean;
  readonly gpg_keydir: string;
}

/** Everything that a render may use. */
export interface Scope {
  readonly settings: RenderSettings;
  /** Where imports and includes are found. */
  readonly tree: Tree;
  readonly saltenv: string;
  /** Variables that every template sees, imports without context too. */
  readonly variables: ReadonlyMap<string, Value>;
  /**
   * Variables that cost something to get (`grains`, `pillar`). Each is fetched only when a
   * template that names it is about to run. `variables` wins over these.
   */
  readonly lazy: ReadonlyMap<string, () => Promise<Value>>;
  /** Asked for only when a template names `salt` or `__salt__`. */
  functions(): Promise<FunctionTable>;
  readonly log: Log;
  /** When a render must have ended, on the clock of `performance.now()`. */
  readonly deadline?: number;
  readonly instrument?: Instrument;
  /** Told of each text that is rendered or imported. */
  onSource?(source: Source): void;
}

export interface Rendered {
  readonly value: Value;
  /** Where a key of a mapping within `value` was written: the template's line, not the output's. */
  placeOf(mapping: Dict, key: Value): Place | undefined;
}
