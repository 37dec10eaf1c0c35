import type { PillarMinion, PillarHost } from '@brine/common/pillar/compilation.ts';
import type { Context } from '../define/context.ts';
import type { FunctionDefinition } from '../define/define-function.ts';
import type { PillarSource } from './source.ts';

/** Compiles pillar on this host, from its own `pillar_roots`. Its user can read those anyway. */
export function localPillarSource(
  contextOf: () => Omit<Context, 'pillar'>,
  overrides?: Partial<PillarHost>,
): PillarSource {
  function parties(): [PillarHost, PillarMinion] {
    const context = contextOf();
    const { id, config, opts, log, grains, signal, onMaster } = context;
    const configuredPillar = onMaster ? undefined : opts.get('pillar');
    const functions: PillarHost['functions'] = (view) => context.pillarFunctions(view);
    return [
      { config, opts, log, signal, configuredPillar, functions, ...overrides },
      { id, grains: () => grains.current() },
    ];
  }
  return {
    async compile(request) {
      const { compilePillar } = await import('@brine/common/pillar/compile.ts');
      return compilePillar(...parties(), request, 'operator');
    },
    async explain(request, key, delimiter) {
      const { explainPillar } = await import('@brine/common/pillar/explain.ts');
      const question = { key, delimiter, audience: 'operator' } as const;
      return explainPillar(...parties(), request, question);
    },
  };
}

/** What to tell someone whose pillar calls a function that depends on the host, if this one does. */
export function mastersAnswer(
  name: string,
  { effect, grain, readsFleet }: FunctionDefinition,
): string | undefined {
  if (effect === 'pure' || readsFleet) return undefined;
  const advice = grain === undefined ? '' : `; for the minion's, use grains['${grain}']`;
  return `in pillar, ${name} runs on the master, so its answer is the master's${advice}`;
}
