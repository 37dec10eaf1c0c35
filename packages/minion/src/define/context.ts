import type { Loaded } from '@brine/common/config/load.ts';
import type { Place } from '@brine/common/errors/source-error.ts';
import type { MinionView, PillarFunctions } from '@brine/common/pillar/compilation.ts';
import type { MinionService } from '@brine/common/protocol/messages.ts';
import type { Answer, Ask } from '@brine/common/protocol/service.ts';
import type { Registry } from '@brine/common/registry/registry.ts';
import type { StateTree } from '@brine/common/trees/tree.ts';
import type { Dict, Value } from '@brine/common/values/value.ts';
import type { Audience } from '../host/files/diff-privacy.ts';
import type { Host } from '../host/host.ts';
import type { FunctionDefinition } from './define-function.ts';
import type { StateDefinition } from './define-state.ts';
import type { Extensions } from './extensions.ts';
import type { Fleet } from './fleet.ts';
import type { Grains } from './grains.ts';
import type { Pillar } from './pillar.ts';

/** Sees each call that a template makes, before it runs. It may throw to refuse one. */
export type CallObserver = (name: string, definition: FunctionDefinition, from: Place) => void;

/** A call from pillar gives the grains of that compile, and may do only what a minion's pillar may. */
export type CallRunner = (
  name: string,
  args: Value[],
  kwargs: Dict,
  pillarGrains?: Dict,
) => Promise<Value>;

/** How a job takes its host down without losing its return. */
export interface ShutdownHooks {
  /** Runs `command` once the job has returned. A later call replaces an earlier one. */
  afterReturn(command: () => Promise<unknown>): void;
  /** Has the return say that the host will reboot, so that a rollout waits for it. */
  expectReboot(inMs: number): void;
}

/** What a minion gives each of its jobs. The master runs functions with none of it. */
export interface JobServices {
  /** Records a finished state, so that a job that is cut off can tell how far it had got. */
  checkpoint?(key: string, result: Value): void;
  /** Told before a state changes the host, which may be the end of this process. */
  beforeChange?(): void;
  /** Absent in `brine-call`, which has no return to deliver. */
  readonly shutdown?: ShutdownHooks;
  /** Bounds the copies that the `cp` functions cache. */
  readonly copies?: { keep(path: string, write: () => Promise<unknown>): Promise<void> };
  /** The limits on commands in the daemon's pillar, so that a command need not wait for a compile. */
  readonly commandLimits?: Dict;
  /** The config as it was loaded. Only `state.check` runs with any refusals. */
  readonly loaded?: Pick<Loaded<unknown>, 'raw' | 'refusals' | 'warnings'>;
}

/** What bounds and follows the rendering of templates. */
export interface RenderHooks {
  /** When rendering must have ended, on the clock of `performance.now()`. */
  readonly deadline?: number;
  readonly observe?: CallObserver;
  /** Leaves a hint for the error of the template that made this call, should it then fail. */
  note?(text: string): void;
}

/** A minion, as the patterns of Vault's policies see it. */
export interface Grantee {
  readonly id: string;
  grains(this: void): Promise<Dict>;
  pillar(this: void): Promise<Dict>;
}

/** What the master gives the functions and states that run on its own host. */
export interface MasterServices {
  /** Calls a runner, which is how a template there reads the mine. */
  readonly runner?: CallRunner;
  /** In an orchestration: how its steps reach the minions. */
  readonly fleet?: Fleet;
  /** The minion that will get the result. Vault is then asked under its policies. */
  readonly minion?: Grantee | undefined;
  /** This compile gives the pillar that chooses those policies, so it may not use Vault. */
  readonly choosesPolicies?: boolean | undefined;
  /** It stands in for a minion, whose stores and policies it does not have. */
  readonly standsIn?: boolean;
}

/** How a minion asks its master for something. */
export interface MasterRequests {
  ask<Name extends keyof MinionService>(
    name: Name,
    body: Ask<MinionService, Name>,
  ): Promise<Answer<MinionService, Name>>;
}

/**
 * All that a function may use of the minion. `createContext` makes one. A narrower one is a spread,
 * `{ ...context, saltenv }`, and its methods then see the narrower values.
 */
export interface Context extends Host, Audience {
  readonly id: string;
  readonly jid: string;
  /** Whether a person asked for this call, or a template or state did. */
  readonly caller: 'operator' | 'tree';
  /** The whole config as trees see it, with the user's own keys. */
  readonly opts: Dict;
  readonly grains: Grains;
  readonly pillar: Pillar;
  /** The state tree: `file_roots`, here or on the master. It is a fresh view for each job. */
  readonly tree: StateTree;
  /** The environment of a `salt://` address that names none. */
  readonly saltenv: string;
  /** The built-in functions and states, and those of the tree's own modules. */
  readonly functions: Registry<FunctionDefinition>;
  readonly states: Registry<StateDefinition>;
  readonly extensions: Extensions;
  /** Absent on a masterless minion, and on the master itself. */
  readonly master?: MasterRequests;
  /** Present only on the master itself. */
  readonly onMaster?: MasterServices;
  readonly job: JobServices;
  readonly render: RenderHooks;
  /** The `salt` of the templates of a pillar that this host compiles. */
  pillarFunctions(view: MinionView, onCall?: CallObserver): Promise<PillarFunctions>;
}
