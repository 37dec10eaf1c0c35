import * as z from 'zod';
import { returnerName } from '../config/returners.ts';
import { mapping } from '../values/schemas.ts';
import type { Dict } from '../values/value.ts';
import { record } from './service.ts';

/** The settings that a job chooses for its returners. */
export const choiceShape = {
  /** The prefix of an alternative set of settings. */
  config: z.string().optional(),
  /** Settings that override all others. */
  kwargs: mapping.optional(),
};

/** The returners that get a job's return. */
export const returnTo = record({ names: z.array(returnerName), ...choiceShape });
export type ReturnTo = z.output<typeof returnTo>;

/** Undefined if nothing is asked for. Settings without names apply to the minion's own `return`. */
export function returnToOf(names: string[], config?: string, kwargs?: Dict): ReturnTo | undefined {
  const asked = { names, config: config || undefined, kwargs: kwargs?.size ? kwargs : undefined };
  return names.length > 0 || asked.config || asked.kwargs ? asked : undefined;
}
