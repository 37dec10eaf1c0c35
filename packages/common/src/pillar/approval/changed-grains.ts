import { matchesGlob } from '../../text/glob.ts';
import { equals } from '../../values/compare.ts';
import { str } from '../../values/repr.ts';
import { Dict, type Value } from '../../values/value.ts';

export function changedGrains(reported: Dict, approved: Dict): Value[] {
  return [...new Set([...reported.keys(), ...approved.keys()])].filter((name) => {
    const [now, before] = [reported.get(name), approved.get(name)];
    return now === undefined || before === undefined || !equals(now, before);
  });
}

/** `approved`, with the reported value of each grain that `pillar_trust` lists. */
export function withTrusted(approved: Dict, reported: Dict, globs: readonly string[]): Dict {
  const grains = new Dict(approved);
  for (const name of globs.length > 0 ? changedGrains(reported, approved) : []) {
    if (!globs.some((glob) => matchesGlob(glob, str(name)))) continue;
    const value = reported.get(name);
    if (value === undefined) grains.delete(name);
    else grains.set(name, value);
  }
  return grains;
}
