import * as z from 'zod';
import { globMatcher, isGlob } from '../text/glob.ts';
import { repr } from '../values/repr.ts';
import { Dict, isValue } from '../values/value.ts';
import { noEffect, otherKeywords, restArguments, unsupported } from './bind-arguments.ts';
import type { Parameters } from './bind-arguments.ts';

export interface Described {
  readonly summary: string;
  readonly args: Parameters;
}

function parameter(name: string, schema: z.ZodType): string {
  if (schema === restArguments) return `*${name}`;
  if (schema === otherKeywords) return `**${name}`;
  const absent = schema.safeParse(undefined);
  if (!absent.success) return name;
  const given: unknown = schema instanceof z.ZodDefault ? schema.def.defaultValue : null;
  return `${name}=${typeof given === 'number' ? given : isValue(given) ? repr(given) : 'None'}`;
}

/** A definition's parameters: those that work, in order, and Salt's that do not. */
export function parametersOf({
  args,
}: Described): Record<'taken' | 'ineffective' | 'refused', string[]> {
  const found = { taken: [] as string[], ineffective: [] as string[], refused: [] as string[] };
  for (const [name, schema] of Object.entries(args)) {
    if (schema === noEffect) found.ineffective.push(name);
    else if (schema === unsupported) found.refused.push(name);
    else found.taken.push(parameter(name, schema));
  }
  return found;
}

export function describe(name: string, definition: Described): string {
  const { taken, ineffective, refused } = parametersOf(definition);
  return [
    definition.summary,
    `${name}(${taken.join(', ')})`,
    ...(ineffective.length > 0 ? [`No effect: ${ineffective.join(', ')}`] : []),
    ...(refused.length > 0 ? [`Not supported: ${refused.join(', ')}`] : []),
  ].join('\n');
}

/** The names that are, lie in the module of, or match the glob of any of `wanted`; all, for none. */
export function namesLike(names: Iterable<string>, wanted: readonly string[]): string[] {
  const tests = wanted
    .flatMap((word) => (isGlob(word) ? [word] : [word, `${word.replace(/\.$/, '')}.*`]))
    .map(globMatcher);
  return [...names]
    .filter((name) => tests.length === 0 || tests.some((matches) => matches(name)))
    .sort();
}

export function describeAll(
  definitions: ReadonlyMap<string, Described>,
  wanted: readonly string[],
): Dict {
  const names = new Set(namesLike(definitions.keys(), wanted));
  const chosen = [...definitions].filter(([name]) => names.has(name));
  return new Dict(chosen.map(([name, definition]) => [name, describe(name, definition)]));
}
