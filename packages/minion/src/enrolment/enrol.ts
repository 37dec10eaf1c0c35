import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect, isIP } from 'node:net';
import type { MinionConfig } from '@brine/common/config/minion.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { conform } from '@brine/common/protocol/codec.ts';
import {
  enrolReply,
  PROTOCOL_VERSIONS,
  replyParts,
  requestParts,
  sharedVersion,
  versioned,
} from '@brine/common/protocol/enrolment.ts';
import type { EnrolReply, EnrolRequest } from '@brine/common/protocol/enrolment.ts';
import { MAX_ENROLMENT_BYTES } from '@brine/common/protocol/limits.ts';
import { fingerprint, isSignedBy, signWith } from '@brine/common/protocol/signing.ts';
import { readMessage, writeMessage } from '@brine/common/protocol/stream.ts';
import {
  fingerprintOf,
  loadKeys,
  pinFile,
  pinMaster,
  pinnedMaster,
  type MinionKeys,
} from './keys.ts';

const CONNECT_TIMEOUT_MS = 2000;
const REPLY_TIMEOUT_MS = 20_000;

/** The master is there, and the answer is no. Asking again at once will not help. */
export class Refused extends BrineError {
  constructor(
    message: string,
    readonly pending = false,
  ) {
    super(message);
  }
}

export interface Applicant extends Pick<EnrolRequest, 'id' | 'role'> {
  readonly config: MinionConfig;
}

/** What a minion needs to open the job port. */
export interface Admission {
  readonly keys: MinionKeys;
  readonly address: string;
  readonly port: number;
  readonly masterKey: string;
}

/** `host`, `host:port`, `[v6]:port` or a bare IPv6 address. */
export function hostAndPort(master: string, standard: number): { host: string; port: number } {
  const [, bracketed, named, port] = /^(?:\[(.+)\]|([^:]+))(?::(\d+))?$/.exec(master.trim()) ?? [];
  return { host: bracketed ?? named ?? master, port: port ? Number(port) : standard };
}

async function exchange(
  where: { host: string; port: number },
  signed: () => Pick<EnrolRequest, 'version' | 'waitMs'>,
  signal: AbortSignal | undefined,
): Promise<{ message: unknown; address: string }> {
  const socket = connect({ ...where, signal }).on('error', () => {});
  const giveUpAfter = (ms: number): void => void socket.setTimeout(ms);
  socket.on('timeout', () => socket.destroy(new BrineError('it did not answer in time')));
  // The name may take longer to resolve than the connection to open.
  giveUpAfter(isIP(where.host) ? CONNECT_TIMEOUT_MS : REPLY_TIMEOUT_MS);
  socket.once('lookup', () => giveUpAfter(CONNECT_TIMEOUT_MS));
  try {
    await once(socket, 'connect');
    const address = socket.remoteAddress ?? where.host;
    const request = signed();
    giveUpAfter(REPLY_TIMEOUT_MS + request.waitMs);
    writeMessage(socket, request);
    const message = await readMessage(socket, MAX_ENROLMENT_BYTES);
    if (message === undefined) throw new BrineError('it closed the connection');
    return { message, address };
  } finally {
    socket.destroy();
  }
}

/** Throws unless a master answers. Asked in a version that none speaks, it only names its own. */
export async function pingMaster(
  config: MinionConfig,
  master: string,
  signal?: AbortSignal,
): Promise<void> {
  const where = hostAndPort(master, config.master_port);
  conform(versioned, (await exchange(where, () => ({ version: 0, waitMs: 0 }), signal)).message);
}

/** The master's key, then each earlier one for as long as it signed its successor. */
function lineage({ signingKey, predecessors }: EnrolReply): string[] {
  const keys = [signingKey];
  for (const { key, signature } of predecessors) {
    if (!isSignedBy(key, 'master-successor', [keys.at(-1)], signature)) break;
    keys.push(key);
  }
  return keys;
}

async function checkMaster(config: MinionConfig, reply: EnrolReply): Promise<void> {
  const keys = lineage(reply);
  const shown = fingerprint(reply.signingKey);
  const wanted = config.master_finger.trim().toLowerCase();
  if (wanted && !keys.some((key) => fingerprint(key) === wanted)) {
    throw new Refused(
      `its fingerprint is ${shown}, which is not master_finger. ` +
        "Run 'brine-key -F' on the real master to see the right one",
    );
  }
  const pinned = pinnedMaster(config.pki_dir);
  if (pinned !== undefined && !keys.includes(pinned)) {
    throw new Refused(
      `its key has changed, to ${shown}, so it may be an impostor. ` +
        `If 'brine-key -F' on the real master shows that fingerprint, delete ${pinFile(config.pki_dir)}`,
    );
  }
  if (pinned !== reply.signingKey) await pinMaster(config.pki_dir, reply.signingKey);
}

function refusalOf({ status, reason }: EnrolReply, id: string, keys: MinionKeys): Refused {
  if (status === 'pending') {
    const advice = `on the master, run 'brine-key -a ${id}'. Its fingerprint is ${fingerprintOf(keys)}`;
    return new Refused(`this minion's key is not accepted yet: ${advice}`, true);
  }
  if (status === 'refused') return new Refused(`it refuses this minion: ${reason}`);
  const why =
    status === 'denied' ? `holds another key for ${id}` : "has rejected this minion's key";
  return new Refused(`it ${why}; to start again, run 'brine-key -d ${id}' there`);
}

/** Shows the minion's key to a master, and checks the master's. Throws unless the key is accepted. */
export async function enrol(
  { id, role, config }: Applicant,
  master: string,
  waitMs = 0,
  signal?: AbortSignal,
): Promise<Admission> {
  const keys = await loadKeys(config.pki_dir);
  const offer = {
    id,
    nonce: randomBytes(16),
    signingKey: keys.signing.public,
    curveKey: keys.curve.public,
  };
  const { message, address } = await exchange(
    hostAndPort(master, config.master_port),
    () => ({
      ...offer,
      ...PROTOCOL_VERSIONS,
      role,
      waitMs,
      signature: signWith(keys.signing, 'enrol', requestParts(offer)),
      endorsement: keys.endorsement ? Buffer.from(keys.endorsement, 'base64url') : undefined,
    }),
    signal,
  );
  const spoken = conform(versioned, message);
  if (!sharedVersion(spoken)) {
    throw new Refused(
      `it speaks protocol ${spoken.version}, and this minion ${PROTOCOL_VERSIONS.version}; upgrade the older`,
    );
  }
  const reply = conform(enrolReply, message);
  if (!isSignedBy(reply.signingKey, 'enrolled', replyParts(offer, reply), reply.signature)) {
    throw new Refused('its reply is not signed by its own key');
  }
  await checkMaster(config, reply);
  if (reply.status !== 'accepted') throw refusalOf(reply, id, keys);
  return { keys, address, port: config.publish_port ?? reply.port, masterKey: reply.curveKey };
}
