import * as z from 'zod';
import { anyValue, fields, mapping } from '../values/schemas.ts';
import { minionId, role, signature } from './enrolment.ts';
import { eventsService, startNotice } from './events.ts';
import { jid, returnShape } from './job.ts';
import { MAX_GRAINS_BYTES, MAX_NAMES_PER_LOOK_UP } from './limits.ts';
import { mineService } from './mine.ts';
import { scheduleService } from './schedule.ts';
import { bytes, bytesOf, nothing, record, type Service } from './service.ts';

const token = z.string().regex(/^[\w-]{1,64}$/);
/** Milliseconds on the minion's own steady clock. The two hosts' clocks are never compared. */
const clock = z.int();

/** From a minion to the master, on the job port. */
export const upMessage = fields(
  z.discriminatedUnion('type', [
    z.object({ type: z.literal('hello') }),
    z.object({
      type: z.literal('login'),
      id: minionId,
      role,
      /** One run of one process. */
      instance: token,
      /** One minion's record of the jobs that it has taken. */
      journal: token,
      release: z.string().max(64),
      clock,
      signature,
    }),
    z.object({ type: z.literal('beat'), clock }),
    z.object({ type: z.literal('ask'), n: z.int(), name: z.string(), body: z.unknown() }),
    z.object({ type: z.literal('bye') }),
  ]),
);
export type UpMessage = z.output<typeof upMessage>;

const beatMs = z.int().min(100);

export const downMessage = fields(
  z.discriminatedUnion('type', [
    z.object({ type: z.literal('challenge'), nonce: bytesOf(16) }),
    z.object({ type: z.literal('welcome'), beatMs, settings: mapping }),
    /** There is no session, or no longer. */
    z.object({ type: z.literal('closed'), reason: z.string() }),
    /** With `probe`, the minion answers with a beat at once. */
    z.object({ type: z.literal('beat'), beatMs, probe: z.boolean() }),
    z.object({ type: z.literal('job'), jid, spec: bytes, startBy: clock }),
    z.object({ type: z.literal('answer'), n: z.int(), body: z.unknown() }),
    z.object({ type: z.literal('error'), n: z.int(), message: z.string() }),
  ]),
);
export type DownMessage = z.output<typeof downMessage>;

const name = z.string().max(4096);
const environment = z.string().max(255);
/** Encoded, so that a request costs no more than its bytes while it waits for its turn. */
const grains = bytes.refine(
  (given) => given.length <= MAX_GRAINS_BYTES,
  `the limit is ${MAX_GRAINS_BYTES} bytes`,
);
const pillarAsk = {
  grains,
  saltenv: environment.nullable(),
  pillarenv: environment.nullable(),
  override: grains.nullable(),
};

export const fileFacts = record({
  sha256: z.string().regex(/^[\da-f]{64}$/),
  size: z.int().min(0),
  mode: z.int().min(0).max(0o7777),
});
export type FileFacts = z.output<typeof fileFacts>;

/** Jobs, pillar and files. */
export const coreService = {
  /** A daemon is ready for jobs. `jids` are those in its journal. `start` comes until it is answered. */
  ready: {
    ask: record({ grains, jids: z.array(jid), start: startNotice.optional() }),
    answer: nothing,
  },
  started: { ask: record({ jid }), answer: nothing },
  /** The job came after its deadline, and was not started. */
  late: { ask: record({ jid }), answer: nothing },
  progress: { ask: record({ jid, text: z.string().max(500) }), answer: nothing },
  /** Answered only once the return is stored. */
  return: { ask: record({ jid, ...returnShape }), answer: nothing },

  pillar: {
    /** `standard` marks the request that the minion's config makes, whose result targets read. */
    ask: record({ ...pillarAsk, standard: z.boolean() }),
    /** `secrets` are the texts in it that were decrypted. */
    answer: record({ data: bytes, errors: z.array(z.string()), secrets: z.array(z.string()) }),
  },
  explainPillar: {
    ask: record({ ...pillarAsk, key: name, delimiter: name.min(1) }),
    answer: anyValue,
  },

  environments: { ask: nothing, answer: z.array(z.string()) },
  listFiles: {
    /** With `_`, only the folders of extensions. Every state run asks for those. */
    ask: record({ saltenv: environment, under: z.enum(['', '_']).default('') }),
    answer: record({
      files: z.array(z.string()),
      folders: z.array(z.string()),
      links: z.map(z.string(), z.string()),
    }),
  },
  /** For each name: its facts, null if there is no such file, or why it is refused. */
  findFiles: {
    ask: record({ saltenv: environment, names: z.array(name).max(MAX_NAMES_PER_LOOK_UP) }),
    answer: z.array(z.union([fileFacts, z.null(), z.string()])),
  },
  readFile: { ask: record({ saltenv: environment, name, offset: z.int().min(0) }), answer: bytes },
} satisfies Service;

/** All that a minion may ask. Who is asking comes from the session, never from a request. */
export const minionService = {
  ...coreService,
  ...eventsService,
  ...mineService,
  ...scheduleService,
};
export type MinionService = typeof minionService;
