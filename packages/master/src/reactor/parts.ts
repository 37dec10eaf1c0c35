import type { Loaded } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import type { EventParts } from '../events/bus.ts';
import { Operations } from '../operations/operations.ts';
import { RenderPool } from '../render/pool.ts';

export interface ReactorParts extends EventParts {
  readonly loaded: Loaded<MasterConfig>;
  readonly renderPool: RenderPool;
  readonly operations: Operations;
}
