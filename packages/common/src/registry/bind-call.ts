import { didYouMean } from '../errors/suggest.ts';
import { warnOnce, type Log } from '../log/log.ts';
import type { Dict, Value } from '../values/value.ts';
import { BadArguments, bindArguments, type Arguments, type Parameters } from './bind-arguments.ts';

/** Binds a call's arguments. Unlike a state, a function refuses one that it does not know. */
export function bindCall(
  name: string,
  parameters: Parameters,
  args: readonly Value[],
  kwargs: Dict,
  log: Log,
): Arguments<Parameters> {
  try {
    const { values, unknown, ineffective } = bindArguments(parameters, args, kwargs);
    const [stray] = unknown;
    if (stray !== undefined) {
      const hint = didYouMean(stray, Object.keys(parameters));
      throw new BadArguments(`it has no argument '${stray}'${hint}`);
    }
    for (const key of ineffective) warnOnce(log, `${name}: ${key} has no effect in Brine`);
    return values;
  } catch (error) {
    if (!(error instanceof BadArguments)) throw error;
    throw new BadArguments(`Passed invalid arguments to ${name}: ${error.message}`);
  }
}
