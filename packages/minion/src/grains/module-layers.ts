import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import { toPlain, toValue } from '@brine/common/values/convert.ts';
import { Dict, typeName } from '@brine/common/values/value.ts';
import type { Extension } from '../extensions/installed.ts';
import { combine, type Layer, type Rules } from './layers.ts';

const TIME_LIMIT_SECONDS = 10;

/** The result of a module's code. If that fails or is late, the log says so. */
async function attempt<T>(what: string, log: Log, work: () => Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    const error = new BrineError(`it did not finish in ${TIME_LIMIT_SECONDS} s`);
    timer = setTimeout(reject, TIME_LIMIT_SECONDS * 1000, error);
  });
  try {
    return await Promise.race([work(), late]);
  } catch (error) {
    log.error(`the grains of ${what} are missing: ${messageOf(error)}`);
    return undefined;
  } finally {
    clearTimeout(timer);
  }
}

function asGrains(returned: unknown): Dict {
  const data = toValue(returned) ?? new Dict();
  if (data instanceof Dict) return data;
  throw new BrineError(`it must return an object, not a ${typeName(data)}`);
}

const isFunction = (value: unknown): value is (grains: unknown) => unknown =>
  typeof value === 'function';

/** Calls each public function of each module, in name order, with the grains so far. */
export async function moduleLayers(
  modules: readonly Extension[],
  below: readonly Layer[],
  rules: Rules,
  log: Log,
): Promise<Layer[]> {
  const layers: Layer[] = [];
  for (const module of modules) {
    const exported = await attempt(module.label, log, () => module.load());
    for (const [name, collect] of Object.entries(exported ?? {})) {
      if (name.startsWith('_') || !isFunction(collect)) continue;
      const soFar = toPlain(combine([...below, ...layers], rules));
      const data = await attempt(`${name}() in ${module.label}`, log, async () =>
        asGrains(await collect(soFar)),
      );
      const placeOf: Layer['placeOf'] = () => module.placeOf(collect);
      if (data) layers.push({ name: 'module', function: name, data, placeOf });
    }
  }
  return layers;
}
