import * as z from 'zod';
import { encodedGrains } from './pillar.ts';
import { environment } from './files.ts';
import { record, type Service } from './service.ts';

/** The setting by which a master tells its minions that it has `master_tops` to ask for. */
export const HAS_TOPS = 'master_has_tops';

/** SLS names by environment. */
export const topSelection = z.map(z.string(), z.array(z.string()));

export const topsService = {
  masterTops: {
    ask: record({ grains: encodedGrains, saltenv: environment.nullable() }),
    answer: topSelection,
  },
} satisfies Service;
