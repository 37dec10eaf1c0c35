import { globMatcher } from '@brine/common/text/glob.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import type { StateContext } from '../../define/define-state.ts';

const FIELDS = new Map([
  ['file', ['__id__', 'name']],
  ['id', ['__id__']],
  ['sls', ['__sls__']],
]);

function matcherFor(reference: Value): (declaration: Dict) => boolean {
  const [[kind, wanted] = []] =
    reference instanceof Dict ? reference : [['id', reference] as const];
  const fields = FIELDS.get(str(kind ?? null)) ?? [];
  const text = str(wanted ?? null);
  const matches = globMatcher(text);
  return (declaration) =>
    fields
      .map((field) => str(declaration.get(field) ?? null))
      .some((has) => has === text || matches(has));
}

/** The other `file` states that this one names in any of `requisites`. */
export function fileStatesNamed(requisites: readonly string[], context: StateContext): Dict[] {
  const matchers = requisites
    .flatMap((requisite): Value | Value[] => context.declaration.get(requisite) ?? [])
    .map(matcherFor);
  return context.declarations.filter(
    (other) =>
      other !== context.declaration &&
      other.get('state') === 'file' &&
      matchers.some((matches) => matches(other)),
  );
}
