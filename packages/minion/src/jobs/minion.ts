import type { Loaded } from '@brine/common/config/load.ts';
import type { MinionConfig } from '@brine/common/config/minion.ts';
import { messageOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import { moduleOf } from '@brine/common/registry/registry.ts';
import { fileRoots } from '@brine/common/trees/roots.ts';
import type { Dict } from '@brine/common/values/value.ts';
import { createContext, optsOf, type ContextParts } from '../context/create-context.ts';
import type { Context, JobServices } from '../define/context.ts';
import type { OwnGrains } from '../define/grains.ts';
import type { Pillar } from '../define/pillar.ts';
import type { MasterLink } from '../link/master-link.ts';
import { remotePillarSource } from '../link/remote-pillar.ts';
import { localPillarSource } from '../pillar/local-source.ts';
import { createPillar } from '../pillar/pillar.ts';
import { withGrainFaults, type PillarSource } from '../pillar/source.ts';
import { LocalTree } from '../sources/local-tree.ts';
import { NamedCopies } from '../sources/named-copies.ts';
import { installedExtensions } from '../sync/installed.ts';

export interface MinionSetup {
  readonly id: string;
  readonly loaded: Loaded<MinionConfig>;
  readonly log: Log;
  /** What trees see as `opts['__cli']`. */
  readonly program: 'salt-call' | 'salt-minion';
  readonly grains: OwnGrains;
  /** Absent without a master. */
  readonly link?: MasterLink;
  /** Takes the place of compiling a masterless minion's pillar in this process. */
  readonly localPillar?: PillarSource;
  /** Takes the place of any pillar of its own. */
  readonly pillar?: Pillar;
  /** Whether it serves many jobs, each of which wants pillar as it is then. */
  readonly lasting: boolean;
  onPillar?(this: void, pillar: Dict): void;
}

export type JobHooks = Pick<ContextParts, 'jid' | 'signal' | 'progress' | 'environment'> &
  Pick<JobServices, 'checkpoint' | 'beforeChange' | 'commandLimits' | 'shutdown'>;

/** A minion's parts, put together in the same way by the daemon, its workers and `brine-call`. */
export class Minion {
  readonly pillar: Pillar;
  /** The config may change between jobs, as a master's settings arrive. */
  loaded: Loaded<MinionConfig>;
  readonly #link: MasterLink | undefined;

  constructor(private readonly setup: MinionSetup) {
    const { loaded, grains, lasting: recompiles, onPillar: onHeld } = setup;
    const { config } = loaded;
    this.loaded = loaded;
    this.#link = config.file_client === 'remote' ? setup.link : undefined;
    const source = this.#link
      ? remotePillarSource(this.#link, grains, config)
      : (setup.localPillar ?? this.localPillarSource());
    this.pillar =
      setup.pillar ??
      createPillar({
        config,
        source: withGrainFaults(source, grains),
        recompiles,
        onHeld,
      });
  }

  localPillarSource(): PillarSource {
    return localPillarSource(() => this.#context({}, fileRoots(this.loaded.config)));
  }

  #context(hooks: JobHooks, tree: Context['tree'], copies?: NamedCopies): Context {
    const { id, log, grains, program } = this.setup;
    const { config, opts } = this.loaded;
    const { checkpoint, beforeChange, commandLimits, shutdown, ...parts } = hooks;
    return createContext({
      ...parts,
      id,
      config,
      opts: optsOf(program, id, opts),
      log,
      grains,
      pillar: this.pillar,
      master: this.#link,
      tree,
      job: { checkpoint, beforeChange, commandLimits, shutdown, copies, loaded: this.loaded },
      reportsToMaster: program === 'salt-minion' && this.setup.link !== undefined,
    });
  }

  /** Whether a module of the tree may supply or override a function. This runs none of its code. */
  mayExtend(fun: string): boolean {
    const files = installedExtensions(this.loaded.config, 'modules');
    return files.some(({ modules }) => modules.includes(moduleOf(fun)));
  }

  /** Runs one job's `work`, with a view of the state tree that is its own. */
  async run<T>(hooks: JobHooks, work: (context: Context) => Promise<T>): Promise<T> {
    const { config } = this.loaded;
    const tree = this.#link
      ? new (await import('../link/remote-tree.ts')).RemoteTree(this.#link, config, this.setup.log)
      : new LocalTree(config);
    const copies = new NamedCopies(config);
    const context = this.#context(hooks, tree, copies);
    try {
      return await work(context);
    } finally {
      await context.extensions.close();
      await tree
        .finish()
        .finally(() => copies.close())
        .catch((error) => this.setup.log.warn(`the file cache: ${messageOf(error)}`));
    }
  }
}
