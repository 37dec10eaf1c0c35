import { matchesGlob } from '../../text/glob.ts';
import { equals } from '../../values/compare.ts';
import { str } from '../../values/repr.ts';
import { Dict, type Value } from '../../values/value.ts';

/** It differs for each process, so no approval of it could last. */
const PROCESS_ID = 'pid';

export function changedGrains(reported: Dict, approved: Dict): Value[] {
  return [...new Set([...reported.keys(), ...approved.keys()])].filter((name) => {
    if (name === PROCESS_ID && typeof reported.get(name) === 'number') return false;
    const [now, before] = [reported.get(name), approved.get(name)];
    return now === undefined || before === undefined || !equals(now, before);
  });
}

/** `approved`, with the reported value of each grain that `pillar_trust` lists, and of `pid`. */
export function withTrusted(approved: Dict, reported: Dict, globs: readonly string[]): Dict {
  const grains = new Dict(approved);
  const pid = reported.get(PROCESS_ID);
  if (typeof pid === 'number') grains.set(PROCESS_ID, pid);
  for (const name of globs.length > 0 ? changedGrains(reported, approved) : []) {
    if (!globs.some((glob) => matchesGlob(glob, str(name)))) continue;
    const value = reported.get(name);
    if (value === undefined) grains.delete(name);
    else grains.set(name, value);
  }
  return grains;
}
