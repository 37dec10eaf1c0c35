import { BrineError } from '@brine/common/errors/error.ts';
import type { PillarHost } from '@brine/common/pillar/compilation.ts';
import type { Value } from '@brine/common/values/value.ts';

/** Runs in a worker of the master's pool. */
export function renderReactions(_input: Value, _host: PillarHost): Promise<Value> {
  return Promise.reject(new BrineError('reactor files cannot be rendered yet'));
}
