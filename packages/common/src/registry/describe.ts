// What a declaration says of itself, for `sys.doc`, completion and the reference.
import * as z from 'zod';
import { BrineError } from '../errors/error.ts';
import { globMatcher, isGlob } from '../text/glob.ts';
import { repr } from '../values/repr.ts';
import { meaningOf, typeOf } from '../values/schema-types.ts';
import { Dict, dict, isValue, type Value } from '../values/value.ts';
import { roleOf, type Parameters, type Role } from './bind-arguments.ts';
import { moduleOf, type ModuleDoc } from './registry.ts';

export interface Described {
  /** One or two sentences on what it does. Each argument has its own, by `.describe()`. */
  readonly summary: string;
  readonly args: Parameters;
  /** Each says what Brine does, and what Salt does instead. */
  readonly differences?: readonly string[];
}

export interface Parameter {
  /** With `*` or `**` before it, if it takes the remaining arguments. */
  readonly name: string;
  readonly type: string | undefined;
  /** As Python would write it. Undefined if the argument must be given, or takes the remaining ones. */
  readonly default: string | undefined;
  readonly meaning: string | undefined;
}

const STARS: Partial<Record<Role, string>> = { rest: '*', keywords: '**' };

/** Undefined if the argument must be given. */
function defaultValueOf(schema: z.ZodType): Value | undefined {
  if (!schema.safeParse(undefined).success) return undefined;
  if (schema instanceof z.ZodPipe && schema.in instanceof z.ZodDefault)
    return defaultValueOf(schema.in);
  const hasDefault = schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault;
  const given: unknown = hasDefault ? schema.def.defaultValue : null;
  return typeof given === 'number' || isValue(given) ? given : null;
}

function defaultOf(schema: z.ZodType): string | undefined {
  const given = defaultValueOf(schema);
  if (given === undefined) return undefined;
  return typeof given === 'number' ? String(given) : repr(given);
}

interface SortedParameters {
  readonly taken: Parameter[];
  readonly ineffective: string[];
  readonly refused: string[];
}

/** A definition's parameters: those that work, in order, and the names of Salt's that do not. */
export function parametersOf({ args }: Described): SortedParameters {
  const found: SortedParameters = { taken: [], ineffective: [], refused: [] };
  for (const [name, schema] of Object.entries(args)) {
    const role = roleOf(schema);
    if (role === 'ineffective' || role === 'refused') found[role].push(name);
    else {
      found.taken.push({
        name: `${STARS[role] ?? ''}${name}`,
        type: typeOf(schema),
        default: role === 'value' ? defaultOf(schema) : undefined,
        meaning: meaningOf(schema),
      });
    }
  }
  return found;
}

export const signature = (name: string, taken: readonly Parameter[]): string =>
  `${name}(${taken.map((each) => (each.default ? `${each.name}=${each.default}` : each.name)).join(', ')})`;

function describe(name: string, definition: Described, module: ModuleDoc | undefined): string {
  const { taken, ineffective, refused } = parametersOf(definition);
  const section = (heading: string, lines: readonly string[] = []): string[] =>
    lines.length > 0 ? ['', heading, ...lines.map((line) => `  ${line}`.trimEnd())] : [];
  const explained = taken.flatMap(({ name: key, type = 'any value', meaning }) =>
    meaning ? `${key} (${type}): ${meaning}` : [],
  );
  const isShown = module?.example.split(/[\s:]/).includes(name);
  return [
    definition.summary,
    signature(name, taken),
    ...(ineffective.length > 0 ? [`No effect: ${ineffective.join(', ')}`] : []),
    ...(refused.length > 0 ? [`Not supported: ${refused.join(', ')}`] : []),
    ...section('Arguments:', explained),
    ...section('Unlike Salt:', definition.differences),
    ...section('Unlike Salt, in this module:', module?.differences),
    ...section('Example:', isShown ? module?.example.trim().split('\n') : []),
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

/** A registry, as its documentation needs it. */
export interface Documented {
  all(): Promise<ReadonlyMap<string, Described>>;
  docOf(module: string): ModuleDoc | undefined;
  explainMissing(name: string): Promise<string>;
  readonly builtIn: { peek(name: string): Described | undefined };
}

/** Throws if one of `wanted` matches nothing. */
export async function describeAll(registry: Documented, wanted: readonly string[]): Promise<Dict> {
  const definitions = await registry.all();
  const unknown = wanted.find((word) => namesLike(definitions.keys(), [word]).length === 0);
  if (unknown !== undefined) throw new BrineError(await registry.explainMissing(unknown));
  const names = new Set(namesLike(definitions.keys(), wanted));
  const chosen = [...definitions].filter(([name]) => names.has(name));
  return new Dict(
    chosen.map(([name, definition]) => {
      const isBuiltIn = registry.builtIn.peek(name) === definition;
      const module = isBuiltIn ? registry.docOf(moduleOf(name)) : undefined;
      return [name, describe(name, definition, module)];
    }),
  );
}

/** A definition's parameters as Python describes a function's, with None for what is empty. */
function argumentSpec({ args }: Described): Dict {
  const all = Object.entries(args);
  const has = (role: Role): true | null =>
    all.some(([, schema]) => roleOf(schema) === role) || null;
  const named = all.filter(([, schema]) => STARS[roleOf(schema)] === undefined);
  const given = named.map(([, schema]) => defaultValueOf(schema));
  const defaults = given.slice(given.lastIndexOf(undefined) + 1).map((value) => value ?? null);
  return dict({
    args: named.length > 0 ? named.map(([name]) => name) : null,
    defaults: defaults.length > 0 ? defaults : null,
    varargs: has('rest'),
    kwargs: has('keywords'),
  });
}

export async function argumentSpecs(
  registry: Documented,
  wanted: readonly string[],
): Promise<Dict> {
  const definitions = await registry.all();
  const names = new Set(namesLike(definitions.keys(), wanted));
  const chosen = [...definitions].filter(([name]) => names.has(name));
  return new Dict(chosen.map(([name, definition]) => [name, argumentSpec(definition)]));
}
