import type { Compiled } from '@brine/common/pillar/compile.ts';
import type { CompileRequest } from '@brine/common/pillar/request.ts';
import type { Value } from '@brine/common/values/value.ts';

/** Where a minion's pillar is compiled: on the master, or here. */
export interface PillarSource {
  compile(request: CompileRequest): Promise<Compiled>;
  explain(request: CompileRequest, key: string, delimiter: string): Promise<Value>;
}
