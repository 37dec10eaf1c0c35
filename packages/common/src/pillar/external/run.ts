import { BrineError } from '../../errors/error.ts';
import { didYouMean } from '../../errors/suggest.ts';
import { repr, str } from '../../values/repr.ts';
import { Dict, type Value } from '../../values/value.ts';
import type { Compilation } from '../compilation.ts';
import type { Layer } from '../layer.ts';
import { externalLayer, type ExternalPillar } from './external-pillar.ts';

const TYPES = new Map<string, () => Promise<ExternalPillar>>([
  ['cmd_json', async () => (await import('./command.ts')).cmdJson],
  ['cmd_yaml', async () => (await import('./command.ts')).cmdYaml],
  ['file_tree', async () => (await import('./file-tree.ts')).fileTree],
  ['stack', async () => (await import('./stack.ts')).stack],
]);

/**
 * The types that need no module in the tree's `_pillar`. A master refuses to start with others.
 * Vault's comes with the compilation's functions.
 */
export const externalPillarTypes = (): string[] => [...TYPES.keys(), 'vault'];

async function fetchLayer(type: string, settings: Value, compilation: Compilation): Promise<Layer> {
  const functions = await compilation.functionsIn(compilation.request.saltenv ?? 'base');
  const data = await functions.externalPillar?.(type, settings);
  if (data !== undefined) return externalLayer(type, data, 'it returned', compilation);
  const load = TYPES.get(type);
  if (load) return (await load())(settings, compilation);
  const types = externalPillarTypes();
  const hint = didYouMean(type, types) || ` (it has ${types.join(', ')})`;
  throw new BrineError(`Brine has no external pillar of this type${hint}`);
}

async function mergeItem(compilation: Compilation, pillar: Layer, item: Dict): Promise<void> {
  const excluded = [compilation.host.opts.get('exclude_ext_pillar')].flat();
  for (const [type, settings] of item) {
    if (excluded.includes(type)) continue;
    compilation.show(pillar);
    const layer = await compilation.attempt(`Failed to load ext_pillar ${str(type)}`, () =>
      fetchLayer(str(type), settings, compilation),
    );
    if (layer) compilation.merge(pillar, layer);
  }
}

/** Merges each external pillar into `pillar`, in the config's order. */
export async function mergeExternal(compilation: Compilation, pillar: Layer): Promise<Layer> {
  for (const item of compilation.config.ext_pillar) {
    if (!(item instanceof Dict)) {
      const text = 'The "ext_pillar" option is malformed: each item must be TYPE: SETTINGS';
      compilation.fail({ operator: text, minion: text });
      continue;
    }
    await mergeItem(compilation, pillar, item);
  }
  return pillar;
}

/** Merges the item that `pillar.ext` names, if the config allows all of its types. */
export async function mergeOnDemand(
  compilation: Compilation,
  pillar: Layer,
  item: Dict,
): Promise<void> {
  const allowed: readonly Value[] = compilation.config.on_demand_ext_pillar;
  const refused = [...item.keys()].find((type) => !allowed.includes(type));
  if (refused === undefined) return mergeItem(compilation, pillar, item);
  const text = `on_demand_ext_pillar does not list ${repr(refused).slice(0, 100)}, so pillar.ext may not use it`;
  compilation.fail({ operator: text, minion: text });
}
