import { traverse } from '@brine/common/values/traverse.ts';
import { Dict } from '@brine/common/values/value.ts';

const KEYS = ['cmd_blacklist_glob', 'cmd_whitelist_glob'];

/** What a pillar says of the commands that an operator may run, where `config.get` would find it. */
export function commandLimitsIn(pillar: Dict): Dict {
  return new Dict(
    KEYS.flatMap((key) => {
      const value = pillar.get(key) ?? traverse(pillar, `master:${key}`, ':');
      return value === undefined ? [] : [[key, value] as const];
    }),
  );
}
