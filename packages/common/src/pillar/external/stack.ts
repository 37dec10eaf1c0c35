import { statSync } from 'node:fs';
import { basename, dirname, relative, resolve } from 'node:path';
import { BrineError, unlessMissing } from '../../errors/error.ts';
import { SourceError } from '../../errors/source-error.ts';
import { expandPath } from '../../files/expand-path.ts';
import { readText } from '../../files/read-text.ts';
import { BuiltinFunction } from '../../python/object.ts';
import { render } from '../../render/render.ts';
import { DATA_FILTERS } from '../../template/salt/data-filters.ts';
import type { Rendered } from '../../template/scope.ts';
import { confinedName, folderTree } from '../../trees/roots.ts';
import { deepCopy } from '../../values/copy.ts';
import { str } from '../../values/repr.ts';
import { traverse } from '../../values/traverse.ts';
import { dict, Dict, typeName, type Value } from '../../values/value.ts';
import { loadYaml } from '../../yaml/load.ts';
import type { Compilation } from '../compilation.ts';
import { Layer } from '../layer.ts';
import { dynamicEnvironment } from '../request.ts';
import type { ExternalPillar } from './external-pillar.ts';
import { checkStrategies, stackMappings, strategyAt, UnknownStrategy } from './stack-merge.ts';

/** Stack files are plain Jinja: an undefined name is empty, and the config's Jinja options do not apply. */
const PLAIN_JINJA = {
  allow_undefined: true,
  jinja_env: new Dict(),
  jinja_sls_env: new Dict(),
  jinja_trim_blocks: false,
  jinja_lstrip_blocks: false,
};

/** `__stack__['traverse'](data, key, default)` is the filter of that name, as a function. */
const TRAVERSE = new BuiltinFunction(
  'traverse',
  null,
  (_, [data = null, ...args], kwargs, frame) =>
    DATA_FILTERS['traverse']?.(data, args, kwargs, frame) ?? null,
);

const listOf = (value: Value | undefined): string[] => [value ?? []].flat().map(str);

function dataFor(source: string, compilation: Compilation): Dict | Promise<Dict> | undefined {
  if (source === 'pillar') return compilation.pillar();
  if (source === 'grains') return compilation.grains();
  return source === 'opts' ? compilation.hostOpts() : undefined;
}

/** The config files that selectors such as `grains:site` choose. */
async function select(selectors: Dict, compilation: Compilation): Promise<string[]> {
  const configs: string[] = [];
  for (const [selector, choices] of selectors) {
    const [source = '', ...path] = str(selector).split(':');
    const data = await dataFor(source, compilation);
    if (!data || path.length === 0 || !(choices instanceof Dict)) {
      throw new BrineError(
        `expected pillar:KEY, grains:KEY or opts:KEY, with a mapping of values to files, but found '${str(selector)}'`,
      );
    }
    const value = traverse(data, path) ?? null;
    if (value instanceof Dict || Array.isArray(value)) {
      throw new BrineError(`'${str(selector)}' is a ${typeName(value)}, which selects nothing`);
    }
    const isDynamic = value === dynamicEnvironment(compilation.request) && !choices.has(value);
    configs.push(...listOf(choices.get(isDynamic ? '__env__' : value)));
  }
  return configs;
}

/** A config lists its files in YAML, or one to a line. */
function namesIn(text: string, label: string): string[] {
  try {
    const listed = loadYaml(text, label);
    if (Array.isArray(listed)) return listOf(listed.filter((name) => name !== null));
  } catch (error) {
    // Lines such as `*.yml` are no YAML.
    if (!(error instanceof SourceError)) throw error;
  }
  return text.split(/\r?\n/).map((line) => line.trim());
}

/** One config file and the files that it lists, which all lie under its folder. */
class StackConfig {
  readonly #folder: string;

  constructor(
    private readonly path: string,
    private readonly stacked: Layer,
    private readonly compilation: Compilation,
  ) {
    this.#folder = dirname(path);
  }

  async apply(): Promise<void> {
    const { value } = await this.#render(basename(this.path), 'jinja');
    const patterns = typeof value === 'string' ? namesIn(value, this.path) : [];
    for (const pattern of patterns.filter(Boolean)) {
      for (const path of expandPath(resolve(this.#folder, pattern))) await this.#stack(path);
    }
  }

  async #stack(file: string): Promise<void> {
    const name = confinedName(relative(this.#folder, file));
    // Configs put grains into names, and a minion chooses its grains.
    if (name === undefined) {
      throw new SourceError(`${file} lies outside the config's folder`, { file: this.path });
    }
    const rendered = await this.#render(name, 'jinja|yaml');
    const { value } = rendered;
    if (value === null) return;
    if (!(value instanceof Dict)) throw new SourceError('it is not a mapping', { file });
    try {
      checkStrategies(value);
    } catch (error) {
      if (!(error instanceof UnknownStrategy)) throw error;
      throw new SourceError(error.message, rendered.placeOf(error.holder, '__') ?? { file });
    }
    const { trace } = this.compilation;
    const strategy = strategyAt(value, trace?.path ?? []);
    const origin = { kind: 'ext_pillar', name: 'stack', file, strategy } as const;
    const placeOf: Rendered['placeOf'] = (mapping, key) => rendered.placeOf(mapping, key);
    this.stacked.absorb(Layer.of({ value, placeOf }, origin, trace), stackMappings);
  }

  #render(name: string, pipe: string): Promise<Rendered> {
    const { compilation } = this;
    const path = resolve(this.#folder, name);
    compilation.entering(path);
    const saltenv = dynamicEnvironment(compilation.request);
    const tree = folderTree(saltenv, this.#folder);
    const scope = compilation.scope(tree, saltenv, [
      ['saltenv', compilation.request.saltenv],
      ['minion_id', compilation.id],
      ['stack', this.stacked.data],
      ['ymlpath', path],
      ['__stack__', dict({ cfg_path: this.path, traverse: TRAVERSE })],
    ]);
    const settings = { ...scope.settings, ...PLAIN_JINJA };
    // Plain Jinja drops the last line break, which shows in a block of text that ends the file.
    const source = { name, path, label: path, text: readText(path).replace(/\r?\n$/, '') };
    const opts = async (): Promise<Dict> => compilation.withGrains(await compilation.hostOpts());
    const lazy = new Map([...scope.lazy, ['opts', opts], ['__opts__', opts]]);
    return render(source, { ...scope, settings, lazy }, { pipe, ignoreShebang: true });
  }
}

export const stack: ExternalPillar = async (settings, compilation) => {
  const configs = settings instanceof Dict ? await select(settings, compilation) : listOf(settings);
  const stacked = compilation.emptyLayer();
  for (const config of configs) {
    const path = resolve(config.replaceAll('__env__', dynamicEnvironment(compilation.request)));
    if (unlessMissing(() => statSync(path))?.isFile()) {
      await new StackConfig(path, stacked, compilation).apply();
    } else compilation.host.log.info(`the stack config ${path} does not exist, and is passed over`);
  }
  // A template may have put a macro or a loop of references into `stack`.
  stacked.data = deepCopy(stacked.data);
  return stacked;
};
