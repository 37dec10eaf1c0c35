import { equals } from '@brine/common/values/compare.ts';
import { child, keyFor, traverse } from '@brine/common/values/traverse.ts';
import { dict, Dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { layersOf } from '../define/grains.ts';
import { combine } from './layers.ts';

/** The path by its true keys, such as the number 80 for `80`, as far as it runs through mappings. */
function keysAlong(data: Dict, steps: readonly string[]): Value[] {
  const keys: Value[] = [];
  let at: Value | undefined = data;
  for (const step of steps) {
    if (!(at instanceof Dict)) break;
    keys.push(keyFor(at, step) ?? step);
    at = child(at, step);
  }
  return keys;
}

/**
 * A grain's value and, lowest first, each layer that set it. A layer that set only the top of the
 * path is listed without a value, since it may be what hides the grain.
 */
export async function explainGrain(
  { grains, config }: Pick<Context, 'grains' | 'config'>,
  steps: string[],
): Promise<Dict> {
  const layers = await layersOf(grains);
  const setters = layers.filter(({ data }) => child(data, steps[0] ?? '') !== undefined);
  const value = traverse(await grains.current(), steps);
  // A daemon holds its grains, while the process that runs this reads the layers afresh.
  const isStale = !equals(value ?? null, traverse(combine(layers, config), steps) ?? null);
  return dict({
    set: value !== undefined,
    value: value ?? null,
    note: isStale ? 'the layers have changed since; run saltutil.refresh_grains' : undefined,
    layers: setters.map((layer) => {
      const place = layer.placeOf?.(keysAlong(layer.data, steps));
      return dict({
        layer: layer.name,
        file: place?.file,
        line: place?.line,
        function: layer.function,
        value: traverse(layer.data, steps),
      });
    }),
  });
}
