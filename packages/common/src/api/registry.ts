import { BrineError } from '../errors/error.ts';
import { didYouMean } from '../errors/suggest.ts';

export class NotAvailable extends BrineError {}

/** Loads a module, whose exports are its definitions. */
export type ModuleLoader = () => Promise<Readonly<Record<string, unknown>>>;

/** Functions or states by their dotted names. A module is loaded when it is first asked for. */
export class Registry<T extends { readonly kind: string }> {
  readonly #loaded = new Map<string, Promise<ReadonlyMap<string, T>>>();

  constructor(
    private readonly kind: T['kind'],
    private readonly loaders: Readonly<Record<string, ModuleLoader>>,
  ) {}

  #isDefinition(exported: unknown): exported is T {
    return exported instanceof Object && 'kind' in exported && exported.kind === this.kind;
  }

  async #load(module: string, loader: ModuleLoader): Promise<ReadonlyMap<string, T>> {
    const found = new Map<string, T>();
    for (const [name, exported] of Object.entries(await loader())) {
      if (this.#isDefinition(exported)) found.set(`${module}.${name}`, exported);
    }
    return found;
  }

  #module(module: string): Promise<ReadonlyMap<string, T>> | undefined {
    const loader = Object.hasOwn(this.loaders, module) ? this.loaders[module] : undefined;
    if (loader && !this.#loaded.has(module)) this.#loaded.set(module, this.#load(module, loader));
    return this.#loaded.get(module);
  }

  async get(name: string): Promise<T | undefined> {
    return (await this.#module(name.split('.', 1)[0] ?? ''))?.get(name);
  }

  async require(name: string): Promise<T> {
    const definition = await this.get(name);
    if (definition) return definition;
    throw new NotAvailable(
      `'${name}' is not available.${didYouMean(name, (await this.all()).keys())}`,
    );
  }

  async all(): Promise<ReadonlyMap<string, T>> {
    const found = new Map<string, T>();
    for (const module of Object.keys(this.loaders)) {
      for (const [name, definition] of (await this.#module(module)) ?? [])
        found.set(name, definition);
    }
    return found;
  }
}
