import * as z from 'zod';
import { anyValue } from '../values/schemas.ts';
import { environment } from './files.ts';
import { MAX_GRAINS_BYTES } from './limits.ts';
import { bytes, record, type Service } from './service.ts';

const name = z.string().max(4096);
/** Encoded, so that a request costs no more than its bytes while it waits for its turn. */
export const encodedGrains = bytes.refine(
  (given) => given.length <= MAX_GRAINS_BYTES,
  `the limit is ${MAX_GRAINS_BYTES} bytes`,
);
const pillarAsk = {
  grains: encodedGrains,
  saltenv: environment.nullable(),
  pillarenv: environment.nullable(),
  override: encodedGrains.nullable(),
  /** The grains that the tree's `_grains` gave, once the minion has synced them. */
  fromModules: z.array(name).optional(),
};

/** `secrets` are the texts in it that were decrypted. */
const compiled = record({ data: bytes, errors: z.array(z.string()), secrets: z.array(z.string()) });

export const pillarService = {
  pillar: {
    /** `standard` marks the request that the minion's config makes, whose result targets read. */
    ask: record({ ...pillarAsk, standard: z.boolean() }),
    answer: compiled,
  },
  /** A request of its own, since an older master would pass over a new field of `pillar`. */
  onDemandPillar: { ask: record({ ...pillarAsk, ext: encodedGrains }), answer: compiled },
  explainPillar: {
    ask: record({ ...pillarAsk, key: name, delimiter: name.min(1) }),
    answer: anyValue,
  },
} satisfies Service;
