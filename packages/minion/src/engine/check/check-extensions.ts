import { BrineError } from '@brine/common/errors/error.ts';
import { moduleOf, type Supplement } from '@brine/common/registry/registry.ts';
import type { Context } from '../../define/context.ts';
import { NOT_CALLED } from '../../define/not-called.ts';
import { installedExtensions, type Cache, type Kind } from '../../sync/installed.ts';

/** Why a function or state cannot be checked without loading one of the tree's own modules. */
export type Refusal = (kind: Kind, name: string) => string | undefined;

export function refusalToLoad(config: Cache, advice: string): Refusal {
  return (kind, name) => {
    const files = installedExtensions(config, kind);
    const file = files.find(({ modules }) => modules.includes(moduleOf(name)));
    return file && `${NOT_CALLED} ${file.label}; ${advice}`;
  };
}

/** Built-in functions and states alone. A template that may reach one of the tree's is refused. */
export function withoutLoading(
  { config, functions, states }: Context,
  refusal: Refusal,
): Pick<Context, 'functions' | 'states'> {
  const refusing: Supplement<never> = {
    modules: () => installedExtensions(config, 'modules').flatMap(({ modules }) => modules),
    async load(module) {
      const reason = refusal('modules', module);
      if (reason !== undefined) throw new BrineError(reason);
    },
    definitions: () => new Map<string, never>(),
    owes: () => false,
    reasons: () => [],
  };
  return { functions: functions.with(refusing), states: states.builtIn };
}
