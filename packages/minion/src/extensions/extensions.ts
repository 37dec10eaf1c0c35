import { Registry } from '@brine/common/registry/registry.ts';
import type { Value } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import type { FunctionDefinition } from '../define/define-function.ts';
import type { StateDefinition } from '../define/define-state.ts';
import type { Extensions } from '../define/extensions.ts';
import { installedExtensions, type Extension, type Kind } from '../sync/installed.ts';
import { ModuleSet, type Loaded } from './module-set.ts';
import type { Python } from './python/child.ts';

/** How the files of one language become definitions. */
export type Loader<T> = (file: Extension, context: Context) => Promise<Loaded<T> | undefined>;

interface Language {
  readonly loadFunctions: Loader<FunctionDefinition>;
  readonly loadStates: Loader<StateDefinition>;
  readonly loadPillar: Loader<FunctionDefinition>;
  readonly loadBeacon: Loader<FunctionDefinition>;
  readonly loadReturner: Loader<FunctionDefinition>;
  readonly loadTop: Loader<FunctionDefinition>;
}

const languageOf = ({ language }: Extension): Promise<Language> =>
  language === 'python' ? import('./python/definitions.ts') : import('./javascript/definitions.ts');

export class JobExtensions implements Extensions {
  readonly functions: ModuleSet<FunctionDefinition>;
  readonly states: ModuleSet<StateDefinition>;
  readonly pillars: Registry<FunctionDefinition>;
  readonly beacons: Registry<FunctionDefinition>;
  readonly returners: Registry<FunctionDefinition>;
  readonly tops: Registry<FunctionDefinition>;
  readonly #sets: Pick<ModuleSet<unknown>, 'faults' | 'forget'>[] = [];
  #python: Promise<Python> | undefined;

  /** The modules are loaded with `context`, which in turn holds this object. */
  constructor(
    private readonly host: Pick<Context, 'config' | 'log'>,
    private readonly context: () => Context,
  ) {
    this.functions = this.#set('modules', (language) => language.loadFunctions);
    this.states = this.#set('states', (language) => language.loadStates);
    const pillars = this.#set('pillar', (language) => language.loadPillar);
    this.pillars = new Registry('function', {}, pillars);
    const beacons = this.#set('beacons', (language) => language.loadBeacon);
    this.beacons = new Registry('function', {}, beacons);
    const returners = this.#set('returners', (language) => language.loadReturner);
    this.returners = new Registry('function', {}, returners);
    const tops = this.#set('tops', (language) => language.loadTop);
    this.tops = new Registry('function', {}, tops);
  }

  #set<T>(kind: Kind, choose: (language: Language) => Loader<T>): ModuleSet<T> {
    const { config, log } = this.host;
    const set = new ModuleSet(
      () => installedExtensions(config, kind, log),
      async (file) => choose(await languageOf(file))(file, this.context()),
      log,
    );
    this.#sets.push(set);
    return set;
  }

  python(): Promise<Python> {
    this.#python ??= import('./python/child.ts').then(({ Python }) => new Python(this.context()));
    return this.#python;
  }

  async runPython(...call: Parameters<Extensions['runPython']>): Promise<Value> {
    return (await import('./python/render.ts')).runPython(...call);
  }

  async reload(): Promise<void> {
    for (const set of this.#sets) set.forget();
    (await this.#python)?.forgetModules();
  }

  async faults(): Promise<string[]> {
    const faults: string[] = [];
    for (const set of this.#sets) faults.push(...(await set.faults()));
    return faults;
  }

  async close(): Promise<void> {
    (await this.#python)?.close();
  }
}
