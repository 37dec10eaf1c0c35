import { BrineError } from '@brine/common/errors/error.ts';
import { str } from '@brine/common/values/repr.ts';
import type { Float } from '@brine/common/values/value.ts';

/** YAML reads `1.10` as 1.1, so this rejects a number that could mean another known version. */
export function refuseAmbiguous(what: string, given: Float, versions: Iterable<string>): void {
  for (const version of versions) {
    if (!/^\d+\.\d+$/.test(version) || Number(version) !== given.value || version === str(given))
      continue;
    throw new BrineError(
      `${what} is the number ${str(given)}, which may stand for ${version}. Quote the one that you mean: '${str(given)}' or '${version}'`,
    );
  }
}
