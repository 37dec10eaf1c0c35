import type { MinionConfig } from '@brine/common/config/minion.ts';
import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import { dict, Dict, typeName, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { ERRORS_GRAIN } from '../define/grain-faults.ts';
import type { Grains, Layer } from '../define/grains.ts';
import { installedExtensions, type Extension } from '../sync/installed.ts';
import { combine } from './layers.ts';

const TIME_LIMIT_SECONDS = 10;

/** All that a grain module may use. Its `grains` are those collected so far. */
export interface GrainsHost extends Pick<
  Context,
  'id' | 'opts' | 'log' | 'signal' | 'environment'
> {
  readonly config: MinionConfig;
  readonly grains: Pick<Grains, 'current' | 'watched'>;
}

/** One function of a grain module. */
export interface Collector<Host = GrainsHost> {
  readonly name: string;
  readonly line?: number;
  collect(host: Host): Promise<Value>;
}

/** Turns grain modules into functions, which run in processes of its own. */
export interface GrainsLoader {
  collectorsOf(file: Extension, host: GrainsHost): Promise<Collector[]>;
  /** Kills the code that has run past its time limit. Later modules still load. */
  interrupt(): void;
  close(): void;
}

/** Runs a module's code. At the time limit, the programs that it started are killed. */
async function inTime<T>(stop: AbortController, work: () => Promise<T>): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      reject(new BrineError(`it did not finish in ${TIME_LIMIT_SECONDS} s`));
      stop.abort();
    }, TIME_LIMIT_SECONDS * 1000);
  });
  try {
    return await Promise.race([work(), late]);
  } finally {
    clearTimeout(timer);
  }
}

function asGrains(returned: Value): Dict {
  const data = returned ?? new Dict();
  if (data instanceof Dict) return data;
  throw new BrineError(`it must return an object, not a ${typeName(data)}`);
}

/** Whether a fault is of a whole module, which cannot be loaded, and not of one of its functions. */
export const isLoadFault = (fault: string): boolean => fault.startsWith('the grains of salt://');

/** Calls each public function of each module, in name order, with the grains so far. */
export async function moduleLayers(
  setup: Omit<GrainsHost, 'grains'>,
  below: readonly Layer[],
  openLoader: (setup: Omit<GrainsHost, 'grains'>) => Promise<GrainsLoader>,
): Promise<Layer[]> {
  const { config, log } = setup;
  const files = installedExtensions(config, 'grains', log);
  if (files.length === 0) return [];
  const loader = await openLoader(setup);
  const layers: Layer[] = [];
  const errors: string[] = [];
  const grains = { current: async (): Promise<Dict> => combine([...below, ...layers], config) };

  async function attempt<T>(
    what: string,
    work: (host: GrainsHost) => Promise<T>,
  ): Promise<T | undefined> {
    const stop = new AbortController();
    stop.signal.addEventListener('abort', () => loader.interrupt());
    try {
      return await inTime(stop, () => work({ ...setup, grains, signal: stop.signal }));
    } catch (error) {
      const message = `the grains of ${what} are missing: ${messageOf(error)}`;
      log.error(message);
      errors.push(message);
      return undefined;
    }
  }

  for (const file of files) {
    const collectors = await attempt(file.label, (host) => loader.collectorsOf(file, host));
    for (const collector of collectors ?? []) {
      const { name, line } = collector;
      const where = line === undefined ? file.label : `${file.label}:${line}`;
      const data = await attempt(`${name}() in ${where}`, async (host) =>
        asGrains(await collector.collect(host)),
      );
      const placeOf: Layer['placeOf'] = () => ({ file: file.label, line });
      if (data) layers.push({ name: 'module', function: name, data, placeOf });
    }
  }
  loader.close();
  if (errors.length > 0) layers.push({ name: 'module', data: dict({ [ERRORS_GRAIN]: errors }) });
  return layers;
}
