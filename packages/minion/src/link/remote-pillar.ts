import type { MinionConfig } from '@brine/common/config/minion.ts';
import { keepSecrets } from '@brine/common/log/secrets.ts';
import { isStandard, type CompileRequest } from '@brine/common/pillar/request.ts';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import type { MinionService } from '@brine/common/protocol/messages.ts';
import type { Ask } from '@brine/common/protocol/service.ts';
import { mapping } from '@brine/common/values/schemas.ts';
import { grainFaults } from '../define/grain-faults.ts';
import type { Grains } from '../define/grains.ts';
import type { PillarSource } from '../pillar/source.ts';
import { currentFolder } from '../sync/installed.ts';
import type { MasterLink } from './master-link.ts';

/** Pillar that the master compiles, from the grains as they are at each request. */
export function remotePillarSource(
  link: MasterLink,
  grains: Grains,
  config: MinionConfig,
): PillarSource {
  // The master must not store the pillar of incomplete grains, nor approve them as a first sync.
  const isComplete = async (): Promise<boolean> => grainFaults(await grains.current()).length === 0;
  const asked = async (
    request: CompileRequest,
  ): Promise<Omit<Ask<MinionService, 'pillar'>, 'standard'>> => ({
    ...request,
    override: request.override && encode(request.override),
    grains: encode(await grains.current()),
    fromModules:
      currentFolder(config, 'grains') && (await isComplete())
        ? await grains.fromModules?.()
        : undefined,
  });
  return {
    async compile(request) {
      const standard = isStandard(request, config) && (await isComplete());
      const { data, errors, secrets } = await link.ask('pillar', {
        ...(await asked(request)),
        standard,
      });
      keepSecrets(secrets);
      return { data: conform(mapping, decode(data)), errors };
    },
    explain: async (request, key, delimiter) =>
      link.ask('explainPillar', { ...(await asked(request)), key, delimiter }),
  };
}
