import type { MinionConfig } from '@brine/common/config/minion.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { Dict, truthy, typeName } from '@brine/common/values/value.ts';

/** The `mine_functions` of pillar and of the config, which wins where both have a name. */
export function mineFunctions(config: MinionConfig, pillar: Dict): Dict {
  const inPillar = pillar.get('mine_functions') ?? null;
  if (inPillar instanceof Dict) return new Dict([...inPillar, ...config.mine_functions]);
  if (!truthy(inPillar)) return config.mine_functions;
  throw new BrineError(`pillar's mine_functions must be a mapping, not a ${typeName(inPillar)}`);
}

/** Whether the daemon needs to run `mine.update`. */
export const mineIsConfigured = (config: MinionConfig, pillar: Dict): boolean =>
  config.mine_enabled &&
  (config.mine_functions.size > 0 || truthy(pillar.get('mine_functions') ?? null));
