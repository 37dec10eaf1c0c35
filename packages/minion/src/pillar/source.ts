import type { Compiled } from '@brine/common/pillar/compile.ts';
import type { CompileRequest } from '@brine/common/pillar/request.ts';
import type { Value } from '@brine/common/values/value.ts';
import { grainFaults } from '../define/grain-faults.ts';
import type { Grains } from '../define/grains.ts';

/** Where a minion's pillar is compiled: on the master, or here. */
export interface PillarSource {
  compile(request: CompileRequest): Promise<Compiled>;
  explain(request: CompileRequest, key: string, delimiter: string): Promise<Value>;
}

/** A pillar that was compiled while grains were missing counts as broken. */
export const withGrainFaults = (source: PillarSource, grains: Grains): PillarSource => ({
  ...source,
  async compile(request) {
    const faults = grainFaults(await grains.current());
    const { data, errors } = await source.compile(request);
    return { data, errors: [...faults, ...errors] };
  },
});
