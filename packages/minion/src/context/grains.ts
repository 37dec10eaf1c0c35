import { Limiter } from '@brine/common/async/limiter.ts';
import { withKnownAnswers } from '@brine/common/config/addresses.ts';
import type { Loaded } from '@brine/common/config/load.ts';
import { loadMinionConfig, type MinionConfig } from '@brine/common/config/minion.ts';
import type { RawConfig } from '@brine/common/config/read.ts';
import type { Log } from '@brine/common/log/log.ts';
import { Dict } from '@brine/common/values/value.ts';
import { PRECEDENCE, type Layer, type LayerName, type OwnGrains } from '../define/grains.ts';
import { combine, grainsFromModules } from '../grains/layers.ts';
import { moduleLayers, type GrainsHost, type GrainsLoader } from '../grains/module-layers.ts';
import { configLayer, fileLayer } from '../grains/static-layers.ts';

export interface GrainsSetup {
  readonly id: string;
  readonly loaded: Loaded<MinionConfig>;
  readonly log: Log;
  /** Resolves when all that depends on the grains has followed a `refresh`. */
  announce(): Promise<void>;
}

async function openLoader(setup: Omit<GrainsHost, 'grains'>): Promise<GrainsLoader> {
  const { Python } = await import('../extensions/python/child.ts');
  const { TreeWorker } = await import('../tree-worker/tree-worker.ts');
  const [python, worker] = [new Python(setup), new TreeWorker(setup.log)];
  return {
    collectorsOf: async (file, host) =>
      file.language === 'python'
        ? (await import('../extensions/python/grains.ts')).grainCollectors(file, host, python)
        : (await import('../tree-worker/grains.ts')).grainCollectors(file, host, worker),
    interrupt: () => python.close(),
    close() {
      python.close();
      worker.close();
    },
  };
}

interface Collected {
  readonly layers: readonly Layer[];
  readonly grains: Dict;
}

async function collect({ id, loaded, log }: GrainsSetup, raw: RawConfig): Promise<Collected> {
  const { config } = loaded;
  const opts = new Dict(loaded.opts).set('id', id);
  const { collectCore } = await import('../grains/core/collect.ts');
  const layers: Layer[] = [];
  const sources: Record<LayerName, () => Layer[] | Promise<Layer[]>> = {
    core: async () => [{ name: 'core', data: await collectCore({ id, config, log }) }],
    module: () =>
      moduleLayers({ id, config, opts, log, environment: process.env }, layers, openLoader),
    file: () => [fileLayer(config)],
    config: () => [configLayer(raw)],
  };
  for (const name of PRECEDENCE) layers.push(...(await sources[name]()));
  return { layers, grains: combine(layers, config) };
}

export function createGrains(setup: GrainsSetup): OwnGrains {
  const { config, raw } = setup.loaded;
  // In turn, so that a slow one cannot replace the result of a later one.
  const collections = new Limiter(1);
  let held: Promise<Collected> | undefined;

  function collectAgain(readConfig: () => RawConfig): Promise<Collected> {
    const before = held;
    const fresh = collections.run(() => collect(setup, readConfig()));
    held = before ? fresh.catch(() => before) : fresh;
    // Whoever asked hears of a failure through `fresh`.
    held.catch(() => {});
    return fresh;
  }

  function fromDisk(): RawConfig {
    const read = loadMinionConfig(config.config_dir, { lenient: true }).raw;
    const written = read.unresolved?.get('grains');
    if (written !== undefined) read.data.set('grains', withKnownAnswers(written, raw.answers));
    return read;
  }
  const reload = async (): Promise<Dict> => (await collectAgain(fromDisk)).grains;
  return {
    current: async () => (await (held ?? collectAgain(() => raw))).grains,
    // A worker's `raw` is the config that its daemon started with, and has no files or lines.
    layers: async () => (await (held ?? collectAgain(fromDisk))).layers,
    async report() {
      const { grains, layers } = await (held ?? collectAgain(() => raw));
      return { grains, fromModules: grainsFromModules(layers) };
    },
    reload,
    async refresh() {
      const grains = await reload();
      await setup.announce();
      return grains;
    },
  };
}
