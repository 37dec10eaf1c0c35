// The file of a minion's keys, which the minion makes for itself, or `brine-key` makes ahead of it.
import * as z from 'zod';
import { keyPair } from './enrolment.ts';
import { generatePair } from './signing.ts';

export const KEY_FORMAT = 1;

export const minionKeys = z.object({
  signing: keyPair,
  curve: keyPair,
  /** After a rotation: these keys, signed by the ones that the master knew. */
  endorsement: z.base64url().optional(),
});
export type MinionKeys = z.output<typeof minionKeys>;

export const generateMinionKeys = (): MinionKeys => ({
  signing: generatePair('ed25519'),
  curve: generatePair('x25519'),
});
