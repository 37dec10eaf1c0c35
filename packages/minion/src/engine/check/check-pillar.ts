import type { PillarHost } from '@brine/common/pillar/compilation.ts';
import { mastersAnswer, pillarFunctions } from '../../context/pillar-functions.ts';
import type { CallObserver, Context } from '../../define/context.ts';
import { pillarSourceOn } from '../../pillar/local-source.ts';
import { createPillar, type Pillar } from '../../pillar/pillar.ts';
import type { Findings } from './findings.ts';

/** Pillar that is compiled on this host, with each call that depends on the host noted. */
export function watchedPillar(
  context: Omit<Context, 'pillar'>,
  findings: Findings,
  compiler: Pick<PillarHost, 'opts' | 'id'> = { opts: context.opts },
): Pillar {
  const { id, config, log, signal, grains } = context;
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
  const host: PillarHost = {
    config,
    ...compiler,
    log: quiet,
    signal,
    functions: (view) => pillarFunctions(context, view, observe),
  };
  const minion = { id, grains: () => grains.current() };
  return createPillar({ config, recompiles: false, source: pillarSourceOn(() => [host, minion]) });
}
