import * as z from 'zod';
import { fields, flag, oneOrMany, scalarText } from '../values/schemas.ts';

const globs = oneOrMany(scalarText).default([]);

const alwaysOn = (why: string): z.ZodType<boolean> =>
  flag
    .refine((on) => on, {
      error: `Brine cannot turn it off: ${why}`,
      params: { unsupported: true },
    })
    .default(true);

/** What the master believes of its minions, and what it keeps of them. */
export const masterPillarKeys = {
  pillar_trust: fields(z.strictObject({ grains: globs, environments: globs })).default({
    grains: [],
    environments: [],
  }),
  job_cache: alwaysOn(
    'returns reach you through the store. Remove this line, and set keep_jobs_seconds to say how long they stay',
  ),
  minion_data_cache: alwaysOn(
    'targets read the stored grains and pillar, which holds no decrypted value. Remove this line',
  ),
};
