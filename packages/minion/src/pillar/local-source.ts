import type { Minion, PillarHost } from '@brine/common/pillar/compilation.ts';
import { pillarFunctions } from '../context/pillar-functions.ts';
import type { Context } from '../define/context.ts';
import type { PillarSource } from './source.ts';

function compileFor(context: Context): [PillarHost, Minion] {
  const { id, config, opts, log, grains, signal } = context;
  return [
    { config, opts, log, signal, functions: (view) => pillarFunctions(context, view) },
    { id, grains: () => grains.current() },
  ];
}

/** Compiles pillar on this host, from its own `pillar_roots`. Its user can read those anyway. */
export function localPillarSource(context: () => Context): PillarSource {
  return pillarSourceOn(() => compileFor(context()));
}

export function pillarSourceOn(parties: () => [PillarHost, Minion]): PillarSource {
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
