import type { Builtin } from '../../python/signature.ts';
import type { Value } from '../../values/value.ts';
import type { INTRINSICS } from './intrinsics.ts';

export type Intrinsics = typeof INTRINSICS;
export type AnyBuiltin = Builtin<Value, Value | Promise<Value>>;

/** Stands between one render's code and its operations, to follow values through them. */
export interface Instrument {
  readonly intrinsics: Intrinsics;
  /** What to call in place of a filter or test. */
  builtin(plain: AnyBuiltin): AnyBuiltin;
  /** The value of a macro or block that printed this. */
  captured?(printed: string): string;
}
