import { BadConfig } from '@brine/common/config/faults.ts';
import type { Loaded } from '@brine/common/config/load.ts';
import { placeInConfig } from '@brine/common/config/read.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Tree } from '@brine/common/trees/tree.ts';
import { str } from '@brine/common/values/repr.ts';
import { unloadedKinds } from '../../sync/tree-modules.ts';
import type { Findings } from './findings.ts';

/** Reports what loading a config has found. */
export function reportLoaded(
  { refusals, warnings }: Pick<Loaded<unknown>, 'refusals' | 'warnings'>,
  findings: Findings,
): void {
  // The closing advice has no place of its own, and must not be sorted before what it is about.
  const last = refusals.findLast(({ place }) => place)?.place;
  for (const { message, place = last } of refusals) findings.add('errors', { message, place });
  for (const message of warnings) findings.add('warnings', { message });
}

/** Loads and reports the other daemon's config. Undefined if that is empty or cannot be loaded. */
export function checkOtherConfig<Config>(
  load: () => Loaded<Config>,
  findings: Findings,
): Loaded<Config> | undefined {
  try {
    const loaded = load();
    if (loaded.raw.files.every(({ data }) => data.size === 0)) return undefined;
    reportLoaded(loaded, findings);
    for (const key of loaded.raw.unresolved?.keys() ?? []) {
      const message = `${str(key)}: it holds an sdb:// address, so only its own daemon's --check-config checks it`;
      findings.add('unchecked', { message, place: placeInConfig(loaded.raw, [key]) });
    }
    return loaded;
  } catch (error) {
    if (!(error instanceof BrineError)) throw error;
    const messages = error instanceof BadConfig ? error.message.split('\n') : [error.message];
    const severity = error.message.includes('EACCES') ? 'unchecked' : 'errors';
    for (const message of messages) findings.add(severity, { message });
    return undefined;
  }
}

/** Warns of each folder of modules, such as `_runners`, that Salt loads and Brine does not. */
export async function checkModuleFolders(tree: Tree, findings: Findings): Promise<void> {
  for (const saltenv of await tree.environments()) {
    for (const kind of await unloadedKinds(tree, saltenv)) {
      const file = `salt://_${kind}${saltenv === 'base' ? '' : `?saltenv=${saltenv}`}`;
      const message = 'Brine does not load the modules in this folder';
      findings.add('warnings', { message, place: { file } });
    }
  }
}
