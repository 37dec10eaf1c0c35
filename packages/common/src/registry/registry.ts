import { BrineError } from '../errors/error.ts';
import { didYouMean } from '../errors/suggest.ts';

/** Set by the build, which also turns each loader's `import()` into a synchronous `require()`. */
declare const BUNDLED: true | undefined;

export class NotAvailable extends BrineError {}

type Exports = Readonly<Record<string, unknown>>;

/** The head of a module's page in the reference. */
export interface ModuleDoc {
  readonly summary: string;
  /** An SLS for a module of states, and otherwise command lines. `npm run reference` checks it. */
  readonly example: string;
  /** The page of the manual that says more, such as `files.md#backups`. */
  readonly guide?: string;
  /** The differences from Salt that hold for the whole module. */
  readonly differences?: readonly string[];
}

/**
 * Loads a module. It exports its definitions, its `moduleDoc`, and as `traits` any fields that the
 * definitions all share.
 */
export type ModuleLoader = () => Exports | Promise<Exports>;

/** Definitions from a tree's own modules. They override built-in ones of the same name. */
export interface Supplement<T> {
  /** The modules that it may add to. This runs none of its code. */
  modules(): readonly string[];
  load(module: string): Promise<void>;
  /** What `load` found, by dotted name. */
  definitions(module: string): ReadonlyMap<string, T>;
  /** Whether a file that could not be loaded was to define this dotted name. */
  owes(name: string): boolean;
  /** Why files that `load` tried gave nothing. */
  reasons(module: string): readonly string[];
}

interface BuiltInModule<T> {
  readonly definitions: ReadonlyMap<string, T>;
  readonly traits?: Partial<T>;
  readonly moduleDoc?: ModuleDoc;
}

export const moduleOf = (name: string): string => {
  const dot = name.indexOf('.');
  return dot < 0 ? name : name.slice(0, dot);
};

/** Functions or states by their dotted names. A module is loaded when it is first asked for. */
export class Registry<T extends { readonly kind: string }> {
  constructor(
    private readonly kind: T['kind'],
    private readonly loaders: Readonly<Record<string, ModuleLoader>>,
    private readonly supplement?: Supplement<T>,
    private readonly loaded = new Map<string, BuiltInModule<T>>(),
  ) {}

  with(supplement: Supplement<T>): Registry<T> {
    return new Registry(this.kind, this.loaders, supplement, this.loaded);
  }

  /** The same registry without its supplement. */
  get builtIn(): Registry<T> {
    return new Registry(this.kind, this.loaders, undefined, this.loaded);
  }

  #isDefinition(exported: unknown): exported is T {
    return exported instanceof Object && 'kind' in exported && exported.kind === this.kind;
  }

  #keep(module: string, exports: Exports): void {
    const found = new Map<string, T>();
    for (const [name, exported] of Object.entries(exports)) {
      if (this.#isDefinition(exported)) found.set(`${module}.${name}`, exported);
    }
    const { traits, moduleDoc } = exports as Partial<BuiltInModule<T>>;
    this.loaded.set(module, { definitions: found, traits, moduleDoc });
  }

  #loadBuiltIn(module: string): void | Promise<void> {
    if (this.loaded.has(module) || !Object.hasOwn(this.loaders, module)) return undefined;
    const exports = this.loaders[module]?.() ?? {};
    if (!(exports instanceof Promise)) return this.#keep(module, exports);
    return exports.then((settled: Exports) => this.#keep(module, settled));
  }

  #builtInsOf(module: string): ReadonlyMap<string, T> {
    void this.#loadBuiltIn(module);
    return this.loaded.get(module)?.definitions ?? new Map();
  }

  #modules(): string[] {
    return [...new Set([...Object.keys(this.loaders), ...(this.supplement?.modules() ?? [])])];
  }

  /** Makes `peek` and `known` right for these modules, or for all. */
  async prepare(modules?: Iterable<string>): Promise<void> {
    if (typeof BUNDLED === 'undefined') {
      for (const module of Object.keys(this.loaders)) await this.#loadBuiltIn(module);
    }
    for (const module of modules ?? this.supplement?.modules() ?? []) {
      await this.supplement?.load(module);
    }
  }

  /** `get` without a promise, for a module that has been prepared. */
  peek(name: string): T | undefined {
    const module = moduleOf(name);
    const own = this.supplement?.definitions(module).get(name);
    return own ?? (this.supplement?.owes(name) ? undefined : this.#builtInsOf(module).get(name));
  }

  /** The definitions of one module or of all, as far as they have been prepared. */
  known(module?: string): Map<string, T> {
    return new Map(
      (module === undefined ? this.#modules() : [module]).flatMap((each) => [
        ...this.#builtInsOf(each),
        ...(this.supplement?.definitions(each) ?? []),
      ]),
    );
  }

  async get(name: string): Promise<T | undefined> {
    await this.#loadBuiltIn(moduleOf(name));
    await this.supplement?.load(moduleOf(name));
    return this.peek(name);
  }

  /**
   * The fields of the built-in definition of this name, over its module's `traits`. They also hold
   * for a supplement's definition that overrides it, or that joins its module.
   */
  async traitsOf(name: string): Promise<Partial<T>> {
    await this.#loadBuiltIn(moduleOf(name));
    return this.peekTraits(name);
  }

  /** `traitsOf` without a promise, for a module that has been prepared. */
  peekTraits(name: string): Partial<T> {
    const own = this.#builtInsOf(moduleOf(name)).get(name);
    const shared: Partial<T> = this.loaded.get(moduleOf(name))?.traits ?? {};
    return { ...shared, ...own };
  }

  /** For a built-in module that has been loaded. */
  docOf(module: string): ModuleDoc | undefined {
    return this.loaded.get(module)?.moduleDoc;
  }

  async all(): Promise<ReadonlyMap<string, T>> {
    await this.prepare();
    return this.known();
  }

  /** Why extensions that were to supply a module did not. */
  reasons(module: string): readonly string[] {
    return this.supplement?.reasons(module) ?? [];
  }

  /** Says that `get` found nothing, and why or what was meant. */
  async explainMissing(name: string): Promise<string> {
    const reasons = this.reasons(moduleOf(name));
    if (reasons.length > 0) return `'${name}' is not available: ${reasons.join('; ')}`;
    return `'${name}' is not available.${didYouMean(name, (await this.all()).keys())}`;
  }

  async require(name: string): Promise<T> {
    const definition = await this.get(name);
    if (definition) return definition;
    throw new NotAvailable(await this.explainMissing(name));
  }
}
