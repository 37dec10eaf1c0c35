import { Registry } from '@brine/common/registry/registry.ts';
import type { Context } from '../define/context.ts';
import type { FunctionDefinition } from '../define/define-function.ts';
import type { StateDefinition } from '../define/define-state.ts';
import { builtInFunctions } from '../functions/built-in.ts';
import { builtInStates } from '../states/built-in.ts';
import { installedExtensions, type Extension, type Kind } from '../sync/installed.ts';
import { ModuleSet, type Loaded } from './module-set.ts';
import type { Python } from './python/child.ts';

/** How the files of one language become definitions. */
export type Loader<T> = (file: Extension, context: Context) => Promise<Loaded<T> | undefined>;

interface Language {
  readonly loadFunctions: Loader<FunctionDefinition>;
  readonly loadStates: Loader<StateDefinition>;
  readonly loadPillar: Loader<FunctionDefinition>;
}

const languageOf = ({ language }: Extension): Promise<Language> =>
  language === 'python' ? import('./python/definitions.ts') : import('./javascript/definitions.ts');

export type BareContext = Omit<Context, 'functions' | 'states' | 'extensions'>;

/** The tree's own modules within one job. Nothing is read or started until it is needed. */
export class Extensions {
  readonly context: Context;
  /** Each `_pillar` module, as the function `NAME.ext_pillar`. */
  readonly pillars: Registry<FunctionDefinition>;
  readonly #sets: Pick<ModuleSet<unknown>, 'faults' | 'forget'>[] = [];
  #python: Promise<Python> | undefined;

  constructor(bare: BareContext) {
    const functions = this.#set('modules', bare, (language) => language.loadFunctions);
    const states = this.#set('states', bare, (language) => language.loadStates);
    const pillars = this.#set('pillar', bare, (language) => language.loadPillar);
    this.pillars = new Registry('function', {}, pillars);
    this.context = {
      ...bare,
      functions: builtInFunctions.with(functions),
      states: builtInStates.with(states),
      extensions: this,
    };
  }

  #set<T>(kind: Kind, bare: BareContext, choose: (language: Language) => Loader<T>): ModuleSet<T> {
    const set = new ModuleSet(
      () => installedExtensions(bare.config, kind, bare.log),
      async (file) => choose(await languageOf(file))(file, this.context),
      bare.log,
    );
    this.#sets.push(set);
    return set;
  }

  /** The job's one Python process. It ends at `close`, or when the context's signal aborts. */
  python(): Promise<Python> {
    this.#python ??= import('./python/child.ts').then(({ Python }) => new Python(this.context));
    return this.#python;
  }

  /** Makes the next use of a module load it afresh, as after a sync or a new Python library. */
  async reload(): Promise<void> {
    for (const set of this.#sets) set.forget();
    (await this.#python)?.forgetModules();
  }

  /** Loads every module, and says what is wrong with the broken ones. */
  async faults(): Promise<string[]> {
    const faults: string[] = [];
    for (const set of this.#sets) faults.push(...(await set.faults()));
    return faults;
  }

  async close(): Promise<void> {
    (await this.#python)?.close();
  }
}

/** A context whose functions and states include the installed extensions. */
export const withExtensions = (bare: BareContext): Context => new Extensions(bare).context;
