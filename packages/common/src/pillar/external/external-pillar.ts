import * as z from 'zod';
import { BrineError } from '../../errors/error.ts';
import { str } from '../../values/repr.ts';
import { describeIssue } from '../../values/schemas.ts';
import { Dict, truthy, typeName, type Value } from '../../values/value.ts';
import type { Compilation } from '../compilation.ts';
import { Layer } from '../layer.ts';

/**
 * A type of `ext_pillar`, given what the config has under its name. `compilation.pillar()` is the
 * pillar so far. It throws when it cannot give all of its data.
 */
export type ExternalPillar = (settings: Value, compilation: Compilation) => Promise<Layer>;

/** The layer of a source that gives all its data at once. `gave` starts the message about a non-mapping. */
export function externalLayer(
  name: string,
  data: Value,
  gave: string,
  { config, trace }: Compilation,
): Layer {
  const value = truthy(data) ? data : new Dict();
  if (!(value instanceof Dict)) throw new BrineError(`${gave} a ${typeName(value)}, not a mapping`);
  const strategy = config.pillar_source_merging_strategy;
  return Layer.of({ value }, { kind: 'ext_pillar', name, strategy }, trace);
}

/** Settings are a mapping by name, a list in the order of `shape`, or the first one alone. */
export function parseSettings<Shape extends z.ZodRawShape>(
  shape: Shape,
  settings: Value,
): z.output<z.ZodObject<Shape>> {
  const names = Object.keys(shape);
  const pairs =
    settings instanceof Dict
      ? Array.from(settings, ([key, value]) => [str(key), value] as const)
      : [settings].flat().map((value, at) => [names[at] ?? `item ${at + 1}`, value] as const);
  const given = Object.fromEntries(pairs.filter(([, value]) => value !== null));
  const { data, error } = z.strictObject(shape).safeParse(given);
  if (error) throw new BrineError(describeIssue(error));
  return data;
}
