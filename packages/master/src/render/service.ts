import * as z from 'zod';
import { configFields } from '@brine/common/child/messages.ts';
import { calls } from '@brine/common/protocol/job.ts';
import { bytes, record, type Service } from '@brine/common/protocol/service.ts';
import { topSelection } from '@brine/common/protocol/tops.ts';
import { vaultAnswer, vaultCall } from '@brine/common/protocol/vault.ts';
import { anyValue, list, mapping } from '@brine/common/values/schemas.ts';

const environment = z.string().nullable();
const texts = z.array(z.string());

/** What a minion may have pillar for, and the calls of the operators' jobs that it is running. */
const approved = record({
  grains: bytes,
  /** Globs of the grains that need no approval. */
  trusted: texts,
  saltenv: environment,
  pillarenv: environment,
  calls: z.array(calls.element),
});
export type Approved = z.output<typeof approved>;

/** What a compile found, for the master to store. */
const verdict = record({
  /** The approved grains, if an operator's job has changed them. */
  grains: bytes.optional(),
  /** What the pillar was withheld for. */
  refused: z.array(z.enum(['grain', 'environment'])),
});
export type Verdict = z.output<typeof verdict>;

/** Whose pillar is wanted. */
const subject = z.object({
  id: z.string(),
  /** Encoded, as they came from the minion or the store. */
  grains: bytes,
  request: record({
    saltenv: environment,
    pillarenv: environment,
    override: mapping.nullable(),
    ext: mapping.optional(),
  }),
  /** Present when the minion itself asks, which may not gain by what it reports. */
  approved: approved.optional(),
});
export type Subject = z.output<typeof subject>;

const outcome = { errors: texts, secrets: texts, verdict: verdict.optional() };
/** Whoever asked checks it. */
const report = record({ value: z.unknown() });

/** What a pillar worker may be asked. */
export const renderService = {
  configure: { ask: record(configFields), answer: record({}) },
  compile: {
    ask: record(subject.shape),
    /** Encoded, as the master passes a pillar on without reading it. `masked` lacks its secrets. */
    answer: record({ ...outcome, data: bytes, masked: bytes.optional() }),
  },
  explain: {
    ask: record({ ...subject.shape, key: z.string(), delimiter: z.string() }),
    answer: record({ ...outcome, value: anyValue }),
  },
  showTop: { ask: record(subject.shape), answer: record({ value: anyValue }) },
  check: {
    ask: record({ ...subject.shape, mods: texts, strict: z.boolean().optional() }),
    answer: report,
  },
  /** If it fails, the worker logs why. */
  tops: { ask: record(subject.shape), answer: record({ value: topSelection.nullable() }) },
  /** For these two, the subject has only what is approved. Text is an error that the minion may read. */
  vault: {
    ask: record({ ...subject.shape, call: vaultCall }),
    answer: record({ value: z.union([vaultAnswer, z.string()]) }),
  },
  vaultPolicies: {
    ask: record(subject.shape),
    answer: record({ value: z.union([texts, z.string()]) }),
  },
  react: { ask: record({ input: anyValue }), answer: report },
} satisfies Service;
export type RenderService = typeof renderService;

/** A template's call of a runner, which a worker hands to its parent. */
export const runnerCall = record({
  name: z.string(),
  args: list,
  kwargs: mapping,
  grains: mapping.optional(),
});
