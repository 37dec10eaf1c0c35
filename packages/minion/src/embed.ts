import * as z from 'zod';
import type { Loaded } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { minionShape } from '@brine/common/config/minion.ts';
import { formatPlace } from '@brine/common/errors/source-error.ts';
import { fileRoots } from '@brine/common/files/file-roots.ts';
import { warnOnce, type Log } from '@brine/common/log/log.ts';
import type { PillarHost } from '@brine/common/pillar/compilation.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { CallObserver } from './api/template-scope.ts';
import { builtInFunctions } from './functions/built-in.ts';
import { pillarFunctions } from './pillar/template-functions.ts';

function warnOfMastersHost(log: Log): CallObserver {
  return (name, { effect, grain }, from) => {
    if (effect === 'pure') return;
    const advice = grain === undefined ? '' : `; for the minion's, use grains['${grain}']`;
    warnOnce(
      log,
      `${formatPlace(from)}: in pillar, ${name} runs on the master, so its answer is the master's${advice}`,
    );
  };
}

/** The master as a host for pillar templates. It uses the minion package through this file alone. */
export function masterPillarHost(
  { config, opts }: Pick<Loaded<MasterConfig>, 'config' | 'opts'>,
  log: Log,
): PillarHost {
  const context = {
    config: { ...z.object(minionShape).parse({}), ...config, file_client: 'local' as const },
    log,
    tree: fileRoots(config),
    functions: builtInFunctions,
    jid: '',
  };
  return {
    config,
    opts: new Dict([['__cli', 'salt-master'], ...opts]),
    log,
    functions: (view) => pillarFunctions(context, view, warnOfMastersHost(log)),
  };
}
