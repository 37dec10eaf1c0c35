import type { PillarHost } from '@brine/common/pillar/compilation.ts';
import type { CallObserver, Context } from '../../define/context.ts';
import type { Pillar } from '../../define/pillar.ts';
import { localPillarSource, mastersAnswer } from '../../pillar/local-source.ts';
import { createPillar } from '../../pillar/pillar.ts';
import type { Findings } from './findings.ts';

/** Pillar that is compiled on this host, with each call that depends on the host noted. */
export function watchedPillar(
  context: Omit<Context, 'pillar'>,
  findings: Findings,
  compiler?: Pick<PillarHost, 'opts' | 'id'>,
): Pillar {
  const { config, log } = context;
  const observe: CallObserver = (name, definition, place) => {
    const message = mastersAnswer(name, definition);
    if (message) findings.add('warnings', { message, place });
  };
  // Errors are reported as findings, and need not be logged too.
  const quiet = {
    ...log,
    error: () => {},
    warn: (message: string) => findings.add('warnings', { message }),
  };
  const source = localPillarSource(() => context, {
    ...compiler,
    log: quiet,
    functions: (view) => context.pillarFunctions(view, observe),
  });
  return createPillar({ config, recompiles: false, source });
}
