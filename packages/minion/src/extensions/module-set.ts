import { readFileSync } from 'node:fs';
import { isExpected, messageOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import type { Supplement } from '@brine/common/registry/registry.ts';
import type { Extension } from '../sync/installed.ts';

/** What came of loading one file. */
export type Loaded<T> =
  | { readonly module: string; readonly definitions: ReadonlyMap<string, T> }
  /** It gives nothing, as it is broken or does not suit this host. */
  | { readonly reason: string; readonly broken?: boolean };

const NONE: ReadonlyMap<string, never> = new Map<string, never>();

/** Such a file cannot be loaded on Linux, and was never meant to be. */
const OTHER_PLATFORM = /^(win|mac|aix|smartos|solaris)|bsd/;

/** The dotted names that a file's text defines. */
function definedIn({ path, name: file, modules }: Extension): string[] {
  const names = readFileSync(path, 'utf8').match(/(?<=^def |^export const )\w+/gm) ?? [];
  return (OTHER_PLATFORM.test(file) ? [] : modules).flatMap((module) =>
    names.map((name) => `${module}.${name}`),
  );
}

/** The installed files of one kind, for one job. Each is loaded when its module is first asked for. */
export class ModuleSet<T> implements Supplement<T> {
  #files: readonly Extension[] | undefined;
  readonly #loaded = new Map<Extension, Loaded<T>>();
  readonly #definitions = new Map<string, Map<string, T>>();
  readonly #owed = new Set<string>();

  constructor(
    private readonly list: () => readonly Extension[],
    /** Gives undefined when asked from within that very file's loading. */
    private readonly loadFile: (file: Extension) => Promise<Loaded<T> | undefined>,
    private readonly log: Log,
  ) {}

  #filesOf(module?: string): Extension[] {
    this.#files ??= this.list();
    return this.#files.filter(({ modules }) => module === undefined || modules.includes(module));
  }

  #keep(file: Extension, loaded: Loaded<T>): void {
    this.#loaded.set(file, loaded);
    if ('reason' in loaded) {
      for (const name of loaded.broken ? definedIn(file) : []) this.#owed.add(name);
      return;
    }
    const all = this.#definitions.get(loaded.module) ?? new Map<string, T>();
    for (const [name, definition] of loaded.definitions) {
      const dotted = `${loaded.module}.${name}`;
      if (!all.has(dotted)) all.set(dotted, definition);
    }
    this.#definitions.set(loaded.module, all);
  }

  modules(): string[] {
    return this.#filesOf().flatMap(({ modules }) => modules);
  }

  async load(module: string): Promise<void> {
    for (const file of this.#filesOf(module)) {
      if (this.#loaded.has(file)) continue;
      const loaded = await this.loadFile(file).catch((error: unknown) => {
        if (!isExpected(error)) throw error;
        this.log.error(`${file.label} cannot be loaded: ${messageOf(error)}`);
        return { reason: messageOf(error), broken: true };
      });
      if (loaded) this.#keep(file, loaded);
    }
  }

  definitions(module: string): ReadonlyMap<string, T> {
    return this.#definitions.get(module) ?? NONE;
  }

  owes(name: string): boolean {
    return this.#owed.has(name);
  }

  reasons(module: string): string[] {
    return this.#filesOf(module).flatMap((file) => {
      const loaded = this.#loaded.get(file);
      return loaded && 'reason' in loaded ? loaded.reason : [];
    });
  }

  /** Loads every file, and says what is wrong with the broken ones. */
  async faults(): Promise<string[]> {
    for (const module of this.modules()) await this.load(module);
    return [...this.#loaded.values()].flatMap((each) =>
      'reason' in each && each.broken ? each.reason : [],
    );
  }

  forget(): void {
    this.#files = undefined;
    this.#loaded.clear();
    this.#owed.clear();
    this.#definitions.clear();
  }
}
