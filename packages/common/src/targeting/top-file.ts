import { SourceError, type Place } from '../errors/source-error.ts';
import { didYouMean } from '../errors/suggest.ts';
import type { Rendered } from '../template/scope.ts';
import { str } from '../values/repr.ts';
import { Dict, typeName, type Value } from '../values/value.ts';
import { TARGET_TYPES } from './target-types.ts';

/** One target of a top file, with what it lists. */
export interface TopEntry {
  readonly saltenv: string;
  readonly target: string;
  /** Its `match:`, or `compound`. */
  readonly type: string;
  readonly sls: readonly string[];
  /** The `- key: value` items other than `match`, such as `order` or another environment's SLS. */
  readonly options: readonly (readonly [string, Value])[];
  readonly place: Place;
}

export interface TopFile {
  /** Every environment that it names, in order, even one without targets. */
  readonly environments: readonly string[];
  readonly entries: readonly TopEntry[];
  /** Other top files, as SLS names. */
  readonly includes: readonly string[];
}

function parseEntry(saltenv: string, target: string, body: Value, place: Place): TopEntry {
  const items = typeof body === 'string' ? [body] : (body ?? []);
  if (!Array.isArray(items)) {
    throw new SourceError(`expected a list of SLS names under '${target}'`, place);
  }
  const pairs = items
    .filter((item) => item instanceof Dict)
    .flatMap((item) => Array.from(item, ([key, value]) => [str(key), value] as const));
  const type = str(pairs.findLast(([key]) => key === 'match')?.[1] ?? 'compound');
  if (!TARGET_TYPES.some((known) => known === type)) {
    throw new SourceError(
      `'${type}' is not a kind of target${didYouMean(type, TARGET_TYPES)}`,
      place,
    );
  }
  const sls = items.filter((item) => item !== null && !(item instanceof Dict)).map(str);
  return { saltenv, target, type, sls, options: pairs.filter(([key]) => key !== 'match'), place };
}

/** Checks the shape of a rendered top file, of pillar or of states. */
export function parseTopFile(rendered: Rendered, label: string): TopFile {
  const top = rendered.value ?? new Dict();
  if (!(top instanceof Dict)) {
    throw new SourceError(`expected environments, found a ${typeName(top)}`, { file: label });
  }
  const found = {
    environments: [] as string[],
    entries: [] as TopEntry[],
    includes: [] as string[],
  };
  for (const [key, targets] of top) {
    const place = rendered.placeOf(top, key) ?? { file: label };
    if (key === 'include') {
      found.includes = [targets ?? []].flat().map(str);
      continue;
    }
    if (targets !== null && !(targets instanceof Dict)) {
      throw new SourceError(`expected targets under the environment '${str(key)}'`, place);
    }
    found.environments.push(str(key));
    if (targets === null) continue;
    for (const [target, body] of targets) {
      const at = rendered.placeOf(targets, target) ?? place;
      found.entries.push(parseEntry(str(key), str(target), body, at));
    }
  }
  return found;
}
