import type { Described, Documented } from '@brine/common/registry/describe.ts';
import { moduleOf, type ModuleDoc } from '@brine/common/registry/registry.ts';
import { builtInRunners } from '@brine/master/runners/built-in.ts';
import { builtInFunctions } from '@brine/minion/functions/built-in.ts';
import { builtInStates } from '@brine/minion/states/built-in.ts';

export const KINDS = {
  functions: builtInFunctions,
  states: builtInStates,
  runners: builtInRunners,
} satisfies Record<string, Documented>;

export type Kind = keyof typeof KINDS;

export interface Module {
  readonly kind: Kind;
  readonly name: string;
  readonly doc: ModuleDoc | undefined;
  /** By dotted name, in order. */
  readonly definitions: ReadonlyMap<string, Described>;
}

export async function modulesOf(kind: Kind): Promise<Module[]> {
  const registry: Documented = KINDS[kind];
  const all = [...(await registry.all())].sort(([a], [b]) => (a < b ? -1 : 1));
  return Array.from(new Set(all.map(([name]) => moduleOf(name))), (name) => ({
    kind,
    name,
    doc: registry.docOf(name),
    definitions: new Map(all.filter(([each]) => moduleOf(each) === name)),
  }));
}
