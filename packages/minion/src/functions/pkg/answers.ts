import { str } from '@brine/common/values/repr.ts';
import type { Dict, Value } from '@brine/common/values/value.ts';
import { checkName } from '../../host/packages/targets.ts';

export const packageNames = (given: readonly Value[]): string[] =>
  given.map((name) => checkName(str(name)));

/** Salt answers a question about one name with the bare value, and about several with a mapping. */
export function oneOrAll(answers: Dict): Value {
  return answers.size === 1 ? ([...answers.values()][0] ?? null) : answers;
}
