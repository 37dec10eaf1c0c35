import { formatPlace, SourceError, type Place } from '../errors/source-error.ts';
import { render } from '../render/render.ts';
import type { TopEntry } from '../targeting/top-file.ts';
import { expandSls, findSls, readSource, resolveInclude } from '../trees/sls.ts';
import type { TreeFile } from '../trees/tree.ts';
import { equals } from '../values/compare.ts';
import { deepCopy } from '../values/copy.ts';
import { str } from '../values/repr.ts';
import { Dict, truthy, typeName } from '../values/value.ts';
import type { Compilation } from './compilation.ts';
import { parseIncludes, type Include } from './include.ts';
import { Layer } from './layer.ts';
import type { Written } from './trace.ts';

const MAX_INCLUDE_DEPTH = 100;

/** One rendered file, with its `include` taken out. */
interface Sls extends Written {
  readonly name: string;
  readonly file: TreeFile;
  readonly defaults: Dict;
  readonly includes: readonly Include[];
  readonly includePlace: Place;
}

/** How a file was reached. */
interface Route {
  readonly entry: TopEntry;
  /** The files that include it, outermost first. */
  readonly includers: readonly Sls[];
  readonly under: readonly string[];
}

/** Reads the SLS files of one environment, with what they include. */
export class SlsReader {
  /** The latest rendering of each file; undefined when it is missing or broken. */
  readonly #read = new Map<string, Sls | undefined>();

  constructor(
    private readonly compilation: Compilation,
    private readonly saltenv: string,
    private readonly optional: ReadonlySet<string>,
  ) {}

  /** Merges what one name or glob of the top file stands for into `pillar`. */
  async mergeListed(pillar: Layer, pattern: string, entry: TopEntry): Promise<void> {
    for (const name of await this.#expand(pattern)) {
      const layer = await this.#load(name, new Dict(), { entry, includers: [], under: [] });
      if (layer) this.compilation.merge(pillar, layer);
    }
  }

  async #expand(pattern: string): Promise<string[]> {
    const found = await this.compilation.attempt(`Listing SLS '${pattern}' failed`, () =>
      expandSls(this.compilation.tree, this.saltenv, pattern),
    );
    return found ?? [];
  }

  async #load(name: string, defaults: Dict, route: Route): Promise<Layer | undefined> {
    const sls = await this.compilation.attempt(`Rendering SLS '${name}' failed`, () =>
      this.#render(name, defaults, route),
    );
    this.#read.set(name, sls);
    if (!sls) return undefined;

    const layers: Layer[] = [];
    for (const include of sls.includes) {
      const under = [...route.under, ...include.keys];
      const inner = { entry: route.entry, includers: [...route.includers, sls], under };
      for (const included of await this.#namesOf(include, sls.file)) {
        const layer = await this.#include(included, include, inner);
        if (layer?.data.size) layers.push(layer.nested(include.keys));
      }
    }
    const own = this.#layerOf(sls, route);
    if (this.compilation.config.pillar_includes_override_sls) layers.unshift(own);
    else layers.push(own);
    return layers.reduce((earlier, later) => this.compilation.merge(earlier, later));
  }

  /** A file that was read before gives only its own keys, as in Salt. That also ends a cycle. */
  async #include(name: string, { defaults }: Include, route: Route): Promise<Layer | undefined> {
    const known = this.#read.get(name);
    const needsRendering = known
      ? defaults?.size && !equals(defaults, known.defaults) && !route.includers.includes(known)
      : !this.#read.has(name);
    if (!needsRendering) return known && this.#layerOf(known, route);
    return this.#load(name, defaults ?? route.includers.at(-1)?.defaults ?? new Dict(), route);
  }

  /** Salt also looks for a relative name at the root, and trees have come to rely on that. */
  async #namesOf({ name }: Include, from: TreeFile): Promise<string[]> {
    const dotted = name.replaceAll('/', '.');
    const atRoot = dotted.replace(/^\.+/, '');
    const names = await this.#expand(resolveInclude(dotted, from) ?? atRoot);
    // One that cannot be looked at, as in a closed folder, counts: rendering it reports why.
    const exists = (sls = ''): Promise<boolean> =>
      findSls(this.compilation.tree, this.saltenv, sls).then(Boolean, () => true);
    return dotted !== atRoot && !(await exists(names[0])) && (await exists(atRoot))
      ? [atRoot]
      : names;
  }

  async #render(name: string, defaults: Dict, route: Route): Promise<Sls | undefined> {
    const listedAt = route.includers.at(-1)?.includePlace ?? route.entry.place;
    if (route.includers.length > MAX_INCLUDE_DEPTH) {
      throw new SourceError(`includes may nest at most ${MAX_INCLUDE_DEPTH} deep`, listedAt);
    }
    const file = await findSls(this.compilation.tree, this.saltenv, name);
    if (!file) {
      const text = `Specified SLS '${name}' in environment '${this.saltenv}' is not available on the salt master`;
      const logged = `${formatPlace(listedAt)}: ${text}`;
      if (!this.optional.has(name)) this.compilation.fail({ operator: text, minion: text }, logged);
      return undefined;
    }

    this.compilation.entering(file.label);
    const variables = Array.from(deepCopy(defaults), ([key, item]) => [str(key), item] as const);
    const scope = this.compilation.scope(this.compilation.tree, this.saltenv, variables);
    const rendered = await render(readSource(file), scope, { sls: name });
    const value = truthy(rendered.value) ? rendered.value : new Dict();
    if (!(value instanceof Dict)) {
      const reason = `SLS '${name}' does not render to a dictionary, but to a ${typeName(value)}`;
      throw new SourceError(reason, { file: file.label });
    }
    const declared = value.get('include');
    const includePlace = (declared !== undefined && rendered.placeOf(value, 'include')) || {
      file: file.label,
    };
    const includes = declared === undefined ? [] : parseIncludes(declared, includePlace);
    value.delete('include');
    const placeOf: Sls['placeOf'] = (mapping, key) => rendered.placeOf(mapping, key);
    return { name, file, defaults, value, placeOf, includes, includePlace };
  }

  #layerOf(sls: Sls, { entry, includers, under }: Route): Layer {
    const { config, trace } = this.compilation;
    const origin = {
      kind: 'sls',
      name: sls.name,
      file: sls.file.label,
      strategy: config.pillar_source_merging_strategy,
      entry,
      includedBy: includers.at(-1)?.includePlace,
    } as const;
    return Layer.of(sls, origin, trace, under);
  }
}
