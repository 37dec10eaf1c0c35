import { didYouMean } from '@brine/common/errors/suggest.ts';
import type { ReturnTo } from '@brine/common/protocol/return-to.ts';
import type { Tree } from '@brine/common/trees/tree.ts';
import { str } from '@brine/common/values/repr.ts';
import type { Dict } from '@brine/common/values/value.ts';
import { modulesInTree } from '../sync/tree-modules.ts';
import { builtInReturners } from './built-in.ts';
import { misspeltSettings, readSettings } from './settings.ts';

export interface ReturnerHost {
  readonly tree: Tree;
  /** Without this, any environment's `_returners` count. */
  readonly saltenvs?: readonly string[];
  /** Without this, only a job's own settings are checked, as on a master that cannot see a minion's. */
  readonly config?: Dict;
}

/** What is wrong with some returners' names and settings. It contacts no sink. */
export async function returnerFaults(asked: ReturnTo, host: ReturnerHost): Promise<string[]> {
  if (asked.names.length === 0) return [];
  const { tree, saltenvs = await tree.environments() } = host;
  const own = await modulesInTree(tree, 'returners', saltenvs);
  const faults: string[] = [];
  const keys: string[] = [];
  let allBuiltIn = true;
  for (const name of asked.names) {
    const sink = own.has(name) ? undefined : await builtInReturners.get(name)?.();
    if (sink) {
      keys.push(...Object.keys(sink.settings));
      const { config } = host;
      const read = await readSettings(sink, asked, async (key) => config?.get(key));
      faults.push(...read.faults.filter((fault) => config ?? fault.startsWith('return_kwargs')));
      if (config) faults.push(...misspeltSettings(sink, config));
      continue;
    }
    allBuiltIn = false;
    if (own.has(name)) continue;
    const builtIn = [...builtInReturners.keys()];
    const hint =
      didYouMean(name, [...builtIn, ...own]) ||
      `; Brine has ${builtIn.join(', ')}, and those in the tree's _returners`;
    faults.push(`there is no returner '${name}'${hint}`);
  }
  // With a misspelt key, the data would go to the standard place.
  for (const key of allBuiltIn ? Array.from(asked.kwargs?.keys() ?? [], str) : []) {
    if (keys.includes(key)) continue;
    const names = asked.names.join(' or ');
    faults.push(`return_kwargs: '${key}' is not a setting of ${names}${didYouMean(key, keys)}`);
  }
  return faults;
}
