import type { Registry } from '@brine/common/registry/registry.ts';
import type { Source } from '@brine/common/trees/source.ts';
import type { Value } from '@brine/common/values/value.ts';
import type { Context } from './context.ts';
import type { FunctionDefinition } from './define-function.ts';

/** Answers what Python asks while it works on a request. */
export type Callbacks = (operation: string, args: Value[]) => Promise<Value>;

export interface PythonProcess {
  request(operation: string, args: Value[], callbacks: Callbacks): Promise<Value>;
  /** `value` for Python to hold as `name`, or None if what it holds is the same. */
  ifChanged(name: string, value: Value): Value;
}

/** The tree's own modules within one job. Nothing is read or started until it is needed. */
export interface Extensions {
  /** Each `_pillar` module, as the function `NAME.ext_pillar`. */
  readonly pillars: Registry<FunctionDefinition>;
  /** Each `_beacons` module, as the functions `NAME.beacon`, `NAME.validate` and `NAME.close`. */
  readonly beacons: Registry<FunctionDefinition>;
  /** Each `_returners` module, as the functions `NAME.returner` and `NAME.event_return`. */
  readonly returners: Registry<FunctionDefinition>;
  /** Each `_tops` module, as the function `NAME.top`, which takes its settings. */
  readonly tops: Registry<FunctionDefinition>;
  /** The job's one Python process. It ends at `close`, or when the context's signal aborts. */
  python(): Promise<PythonProcess>;
  /** What the `run()` of a `#!py` SLS or a `py` template returns. */
  runPython(context: Context, source: Source, variables: ReadonlyMap<Value, Value>): Promise<Value>;
  /** Makes the next use of a module load it afresh, as after a sync or a new Python library. */
  reload(): Promise<void>;
  /** Loads every module, and says what is wrong with the broken ones. */
  faults(): Promise<string[]>;
  close(): Promise<void>;
}
