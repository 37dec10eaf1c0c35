import type { MinionConfig } from '@brine/common/config/minion.ts';
import { unlessInvalid } from '@brine/common/errors/error.ts';
import { compilePattern } from '@brine/common/regex/pattern.ts';
import { matchesGlob } from '@brine/common/text/glob.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import { mergeIntoBy } from '@brine/common/values/merge.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import type { Layer } from '../define/grains.ts';

export type Rules = Pick<MinionConfig, 'grains_deep_merge' | 'grains_blacklist'>;

/** Each entry of the list is tried as a glob and as a regular expression. */
export function isBlacklisted(key: Value, { grains_blacklist }: Rules): boolean {
  // One such as `*_gw` is a glob only.
  const asRegex = (entry: string): unknown =>
    unlessInvalid(() => compilePattern(`^(?:${entry})$`).search(str(key)));
  return grains_blacklist.some((entry) => matchesGlob(entry, str(key)) || asRegex(entry));
}

/** The grains that `layers` add up to. As in Salt, the config is never filtered or deeply merged. */
export function combine(layers: readonly Layer[], rules: Rules): Dict {
  const grains = new Dict();
  for (const { name, data } of layers) {
    const ruled = name !== 'config';
    const kept = new Dict(
      [...deepCopy(data)].filter(([key]) => !ruled || !isBlacklisted(key, rules)),
    );
    mergeIntoBy(grains, kept, ruled && rules.grains_deep_merge ? 'recurse' : 'overwrite');
  }
  return grains;
}

/** The grains that the tree's modules decide. */
export function grainsFromModules(layers: readonly Layer[]): string[] {
  const modules = layers.filter(({ name }) => name === 'module');
  return [...new Set(modules.flatMap(({ data }) => [...data.keys()]))]
    .filter((key) => layers.findLast(({ data }) => data.has(key))?.name === 'module')
    .filter((key) => typeof key === 'string');
}
