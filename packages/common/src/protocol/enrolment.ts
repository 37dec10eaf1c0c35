import * as z from 'zod';
import { MINION_ID } from './limits.ts';
import { bytesOf, record } from './service.ts';

/** 32 bytes in base64url, in their one spelling. */
export const rawKey = z.string().regex(/^[\w-]{42}[AEIMQUYcgkosw048]$/, 'expected a key');
export const keyPair = z.object({ public: rawKey, secret: rawKey });
export const signature = bytesOf(64);
export const minionId = z.string().regex(MINION_ID, 'not a valid minion id');
export const role = z.enum(['daemon', 'call']);

/** The versions of the wire protocol, on both ports, that this release speaks. */
export const PROTOCOL_VERSIONS = { version: 1, newest: 1 };

/** Read first, so that a peer of other versions is told so. It speaks from `version` to `newest`. */
export const versioned = record({ version: z.int(), newest: z.int().optional() });

/** The newest version that a peer speaks too, if there is one. */
export function sharedVersion(peer: z.output<typeof versioned>): number | undefined {
  const best = Math.min(PROTOCOL_VERSIONS.newest, peer.newest ?? peer.version);
  return best >= Math.max(PROTOCOL_VERSIONS.version, peer.version) ? best : undefined;
}

export const enrolRequest = record({
  version: z.int(),
  id: minionId,
  role,
  nonce: bytesOf(16),
  signingKey: rawKey,
  curveKey: rawKey,
  signature,
  /** After a rotation: the new keys, signed by the old. */
  endorsement: signature.optional(),
  /** How long the master may hold the answer back while the key is pending. */
  waitMs: z.int().min(0),
});
export type EnrolRequest = z.output<typeof enrolRequest>;

export const KEY_STATUSES = ['accepted', 'denied', 'pending', 'rejected'] as const;
export type KeyStatus = (typeof KEY_STATUSES)[number];

export const enrolReply = record({
  version: z.int(),
  /** `refused` means that nothing was recorded; `reason` says why. */
  status: z.enum([...KEY_STATUSES, 'refused']),
  reason: z.string(),
  curveKey: rawKey,
  port: z.int().min(1).max(65535),
  signingKey: rawKey,
  /** The master's earlier identities, newest first. Each signed the one that followed it. */
  predecessors: z.array(record({ key: rawKey, signature })),
  signature,
});
export type EnrolReply = z.output<typeof enrolReply>;

export const requestParts = (
  r: Pick<EnrolRequest, 'id' | 'nonce' | 'signingKey' | 'curveKey'>,
): unknown[] => [r.id, r.nonce, r.signingKey, r.curveKey];

export const replyParts = (
  request: Pick<EnrolRequest, 'id' | 'nonce' | 'signingKey' | 'curveKey'>,
  reply: Pick<EnrolReply, 'status' | 'reason' | 'curveKey' | 'port'>,
): unknown[] => [...requestParts(request), reply.status, reply.reason, reply.curveKey, reply.port];

/** `masterKey` is the CURVE key of the connection, so a login cannot be relayed to another master. */
export const loginParts = (
  masterKey: string,
  nonce: Uint8Array,
  login: { id: string; role: string; instance: string; journal: string },
): unknown[] => [masterKey, nonce, login.id, login.role, login.instance, login.journal];
