import * as z from 'zod';
import { fields, mapping } from '../values/schemas.ts';
import { minionId, role, signature } from './enrolment.ts';
import { eventsService, startNotice } from './events.ts';
import { fileService } from './files.ts';
import { boot, jid, returnShape } from './job.ts';
import { mineService } from './mine.ts';
import { peerService } from './peers.ts';
import { encodedGrains, pillarService } from './pillar.ts';
import { scheduleService } from './schedule.ts';
import { bytes, bytesOf, nothing, record, type Service } from './service.ts';
import { uploadService } from './uploads.ts';
import { topsService } from './tops.ts';
import { vaultService } from './vault.ts';

const token = z.string().regex(/^[\w-]{1,64}$/);
/** Milliseconds on the minion's monotonic clock. The two hosts' dates are never compared. */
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

export const jobService = {
  /**
   * A daemon is ready for jobs. `jids` are those in its journal. `start` is resent until answered.
   */
  ready: {
    ask: record({
      grains: encodedGrains,
      jids: z.array(jid),
      start: startNotice.optional(),
      hasPillar: z.boolean().optional(),
      boot: boot.optional(),
    }),
    /**
     * If the minion said `hasPillar`: whether the master has lost it, as when its key was deleted.
     */
    answer: z.boolean().nullable(),
  },
  started: { ask: record({ jid }), answer: nothing },
  /** The job came after its deadline, and was not started. */
  late: { ask: record({ jid }), answer: nothing },
  progress: { ask: record({ jid, text: z.string().max(500) }), answer: nothing },
  /** Answered only once the return is stored. */
  return: { ask: record({ jid, ...returnShape }), answer: nothing },
} satisfies Service;

/** All that a minion may ask. Who is asking comes from the session, never from a request. */
export const minionService = {
  ...jobService,
  ...pillarService,
  ...fileService,
  ...eventsService,
  ...mineService,
  ...scheduleService,
  ...uploadService,
  ...peerService,
  ...topsService,
  ...vaultService,
};
export type MinionService = typeof minionService;
