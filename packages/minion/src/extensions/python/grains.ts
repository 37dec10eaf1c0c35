import type { Collector, GrainsHost } from '../../grains/module-layers.ts';
import type { Extension } from '../../sync/installed.ts';
import type { Python } from './child.ts';
import { loadModule, request } from './request.ts';

export async function grainCollectors(
  file: Extension,
  host: GrainsHost,
  python: Python,
): Promise<Collector[]> {
  const loaded = await loadModule({ python, host }, file);
  if (!loaded || 'reason' in loaded) return [];
  return loaded.functions.map(({ name, line }) => ({
    name,
    line,
    collect: (soFar) => request({ python, host: soFar }, 'collect_grains', file.path, name),
  }));
}
