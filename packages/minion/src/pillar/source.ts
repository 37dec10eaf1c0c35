import type { Dict, Value } from '@brine/common/values/value.ts';

/** A request with its environments resolved. */
export interface CompileRequest {
  readonly saltenv: string | null;
  readonly pillarenv: string | null;
  readonly override: Dict | null;
}

/** Where a minion's pillar is compiled: on the master, or here. */
export interface PillarSource {
  compile(request: CompileRequest): Promise<{ data: Dict; errors: string[] }>;
  explain(request: CompileRequest, key: string, delimiter: string): Promise<Value>;
}
