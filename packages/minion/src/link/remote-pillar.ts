import type { MinionConfig } from '@brine/common/config/minion.ts';
import { keepSecrets } from '@brine/common/log/secrets.ts';
import { isStandard, type CompileRequest } from '@brine/common/pillar/request.ts';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import type { MinionService } from '@brine/common/protocol/messages.ts';
import type { Ask } from '@brine/common/protocol/service.ts';
import { mapping } from '@brine/common/values/schemas.ts';
import { grainFaults } from '../define/grain-faults.ts';
import type { OwnGrains } from '../define/grains.ts';
import type { PillarSource } from '../pillar/source.ts';
import { currentFolder } from '../sync/installed.ts';
import type { MasterLink } from './master-link.ts';

/** Pillar that the master compiles, from the grains as they are at each request. */
export function remotePillarSource(
  link: MasterLink,
  own: OwnGrains,
  config: MinionConfig,
): PillarSource {
  async function asked(request: CompileRequest): Promise<Ask<MinionService, 'pillar'>> {
    const { grains, fromModules } = await own.report();
    // The master must not store the pillar of incomplete grains, nor approve them as a first sync.
    const isComplete = grainFaults(grains).length === 0;
    return {
      saltenv: request.saltenv,
      pillarenv: request.pillarenv,
      override: request.override && encode(request.override),
      grains: encode(grains),
      fromModules: isComplete && currentFolder(config, 'grains') ? fromModules : undefined,
      standard: isComplete && isStandard(request, config),
    };
  }
  return {
    async compile(request) {
      const ask = await asked(request);
      const { data, errors, secrets } = await (request.ext
        ? link.ask('onDemandPillar', { ...ask, ext: encode(request.ext) })
        : link.ask('pillar', ask));
      keepSecrets(secrets);
      return { data: conform(mapping, decode(data)), errors };
    },
    async explain(request, key, delimiter) {
      const { standard: _, ...ask } = await asked(request);
      return link.ask('explainPillar', { ...ask, key, delimiter });
    },
  };
}
