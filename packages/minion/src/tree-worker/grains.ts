import type { Collector, GrainsHost } from '../grains/module-layers.ts';
import type { Extension } from '../sync/installed.ts';
import type { TreeWorker } from './tree-worker.ts';

/** The functions of a JavaScript grain module, which run in `worker`. */
export async function grainCollectors(
  { path, label }: Extension,
  host: GrainsHost,
  worker: TreeWorker,
): Promise<Collector[]> {
  const file = { path, label };
  return (await worker.ask('listCollectors', file, host.signal)).map(({ name, line }) => ({
    name,
    line,
    collect: async ({ id, opts, grains, signal }) =>
      worker.ask('collectGrains', { id, opts, grains: await grains.current(), file, name }, signal),
  }));
}
