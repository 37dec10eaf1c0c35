import * as z from 'zod';
import { MAX_NAMES_PER_LOOK_UP } from './limits.ts';
import { bytes, nothing, record, type Service } from './service.ts';

const name = z.string().max(4096);
export const environment = z.string().max(255);

export const fileFacts = record({
  sha256: z.string().regex(/^[\da-f]{64}$/),
  size: z.int().min(0),
  mode: z.int().min(0).max(0o7777),
});
export type FileFacts = z.output<typeof fileFacts>;

/**
 * A file's facts; null if it does not exist; the reason if it is refused; false if it was skipped.
 */
const finding = z.union([fileFacts, z.null(), z.string(), z.literal(false)]);
export type Finding = z.output<typeof finding>;

/** Only names that start with `under` are listed, and the folders above them. */
const prefix = record({ saltenv: environment, under: name.default('') });
const listing = {
  files: z.array(z.string()),
  folders: z.array(z.string()),
  links: z.map(z.string(), z.string()),
};

/** How the error ends when `readFile` no longer finds a file. */
export const GONE = 'is gone from the master';

export const fileService = {
  environments: { ask: nothing, answer: z.array(z.string()) },
  listFiles: { ask: prefix, answer: record(listing) },
  /** `stamps` and `findings` follow `files`. It is `settled` if nothing changed while it was made. */
  snapshotFiles: {
    ask: prefix,
    answer: record({
      ...listing,
      stamps: z.array(z.string()),
      findings: z.array(finding),
      settled: z.boolean(),
    }),
  },
  /** Names after the first `needed` are prefetched, and are skipped if hashing them is costly. */
  findFiles: {
    ask: record({
      saltenv: environment,
      names: z.array(name).max(MAX_NAMES_PER_LOOK_UP),
      needed: z.int().min(0).optional(),
    }),
    answer: z.array(finding),
  },
  readFile: { ask: record({ saltenv: environment, name, offset: z.int().min(0) }), answer: bytes },
} satisfies Service;
