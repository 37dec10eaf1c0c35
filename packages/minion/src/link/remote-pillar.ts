import type { MinionConfig } from '@brine/common/config/minion.ts';
import { isStandard } from '@brine/common/pillar/request.ts';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import { mapping } from '@brine/common/values/schemas.ts';
import type { Grains } from '../grains/grains.ts';
import type { PillarSource } from '../pillar/source.ts';
import type { MasterLink } from './master-link.ts';

/** Pillar that the master compiles, from the grains as they are at each request. */
export function remotePillarSource(
  link: MasterLink,
  grains: Grains,
  config: MinionConfig,
): PillarSource {
  const claim = async (): Promise<Uint8Array> => encode(await grains.current());
  return {
    async compile(request) {
      const standard = isStandard(request, config);
      const { data, errors } = await link.ask('pillar', {
        ...request,
        standard,
        grains: await claim(),
      });
      return { data: conform(mapping, decode(data)), errors };
    },
    explain: async (request, key, delimiter) =>
      link.ask('explainPillar', { ...request, key, delimiter, grains: await claim() }),
  };
}
