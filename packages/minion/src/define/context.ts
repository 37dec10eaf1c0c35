import type { Refusal } from '@brine/common/config/faults.ts';
import type { MinionConfig } from '@brine/common/config/minion.ts';
import type { Place } from '@brine/common/errors/source-error.ts';
import type { Log } from '@brine/common/log/log.ts';
import type { Registry } from '@brine/common/registry/registry.ts';
import type { StateTree } from '@brine/common/trees/tree.ts';
import type { Dict, Value } from '@brine/common/values/value.ts';
import type { Grains } from '../context/grains.ts';
import type { Extensions } from '../extensions/extensions.ts';
import type { MasterLink } from '../link/master-link.ts';
import type { Pillar } from '../pillar/pillar.ts';
import type { NamedCopies } from '../sources/named-copies.ts';
import type { FunctionDefinition } from './define-function.ts';
import type { StateDefinition } from './define-state.ts';
import type { Fleet } from './fleet.ts';

/** Sees each call that a template makes, before it runs. It may throw to refuse one. */
export type CallObserver = (name: string, definition: FunctionDefinition, from: Place) => void;

export type CallRunner = (name: string, args: Value[], kwargs: Dict) => Promise<Value>;

/**
 * All that a function may use of the minion. It is plain data, so a narrower one is a spread:
 * `{ ...context, saltenv }`.
 */
export interface Context {
  readonly id: string;
  readonly config: MinionConfig;
  /** The whole config as trees see it, with the user's own keys. */
  readonly opts: Dict;
  /** The environment of the programs that this job starts. Changes end with the job. */
  readonly environment: Record<string, string | undefined>;
  readonly log: Log;
  readonly grains: Grains;
  readonly pillar: Pillar;
  /** Absent on a masterless minion, and on the master itself. */
  readonly master?: Pick<MasterLink, 'ask'>;
  /** On the master itself: calls a runner, which is how a template there reads the mine. */
  readonly runner?: CallRunner;
  /** In an orchestration: how its steps reach the minions. */
  readonly fleet?: Fleet;
  /** The state tree: `file_roots`, here or on the master. It is a fresh view for each job. */
  readonly tree: StateTree;
  /** In a minion's job: bounds the copies that the `cp` functions cache. */
  readonly copies?: Pick<NamedCopies, 'keep'>;
  /** The environment of a `salt://` address that names none. */
  readonly saltenv: string;
  /** The built-in functions and states, and those of the tree's own modules. */
  readonly functions: Registry<FunctionDefinition>;
  readonly states: Registry<StateDefinition>;
  readonly extensions: Extensions;
  /** Whether a person asked for this call, or a template or state did. */
  readonly caller: 'operator' | 'tree';
  readonly jid: string;
  /** Whether the result goes to a master, which stores it and tells its listeners. */
  readonly reportsToMaster?: boolean;
  /** The `show_changes` of the call that started this state run. */
  readonly showChanges?: boolean | undefined;
  /** A tree's own state is in a dry run, so the programs that it starts can change no file. */
  readonly readOnly?: boolean;
  /** Aborts when the work must stop. Pass it to every program that may hang. */
  readonly signal?: AbortSignal;
  /** When rendering must have ended, on the clock of `performance.now()`. */
  readonly deadline?: number;
  readonly observe?: CallObserver;
  /** Records a finished state, so that a job that is cut off can tell how far it had got. */
  checkpoint?(key: string, result: Value): void;
  /** Told before a state changes the host, which may be the end of this process. */
  beforeChange?(): void;
  /** The limits on commands in the daemon's pillar, so that a command need not wait for a compile. */
  readonly commandLimits?: Dict;
  /** The settings that Brine lacks. Only `state.check` runs with any. */
  readonly refusals?: readonly Refusal[];
  /** Tells whoever is waiting how far the job has got. */
  progress(text: string): void;
  /** Leaves a hint for the error of the template that made this call, should it then fail. */
  note(text: string): void;
}
