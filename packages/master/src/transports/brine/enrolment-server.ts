import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { TokenBucket } from '@brine/common/async/token-bucket.ts';
import { BrineError, messageOf, stackOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import { conform } from '@brine/common/protocol/codec.ts';
import {
  enrolRequest,
  PROTOCOL_VERSIONS,
  replyParts,
  requestParts,
  sharedVersion,
  versioned,
} from '@brine/common/protocol/enrolment.ts';
import type { EnrolReply, EnrolRequest } from '@brine/common/protocol/enrolment.ts';
import { FEW_NODES, MAX_ENROLMENT_BYTES } from '@brine/common/protocol/limits.ts';
import { Malformed } from '@brine/common/protocol/scan.ts';
import { isSignedBy, signWith } from '@brine/common/protocol/signing.ts';
import { readMessage, writeMessage } from '@brine/common/protocol/stream.ts';
import type { Identity } from '../../identity.ts';
import type { Keyring, Decision } from '../../keys/keyring.ts';
import { measurements } from '../../measurements.ts';

const REQUEST_TIMEOUT_MS = 5000;
const MAX_WAIT_MS = 60_000;
/** Connections that have not yet sent their request. Past this, the oldest is closed. */
const MAX_UNREAD = 1000;
/** Pending minions whose answer is held back until their key is accepted or rejected. */
const MAX_WAITING = 2000;
/** Keys that are not accepted have a budget of their own, so that a flood of them costs others nothing. */
const STRANGERS_PER_SECOND = 500;
const STRANGERS_BURST = 2000;

export interface EnrolmentSetup {
  readonly keyring: Keyring;
  readonly log: Log;
  identity(): Identity;
  /** How to reach the job port. */
  readonly jobEndpoint: Pick<EnrolReply, 'curveKey' | 'port'>;
  /** Told of a daemon that is about to log in. */
  onAdmitted(id: string): void;
}

/** The small TCP port on which a minion shows its key, and learns the master's. */
export class EnrolmentServer {
  readonly #server = createServer((socket) => void this.#serve(socket));
  readonly #unread = new Set<Socket>();
  readonly #waiting = new Map<string, () => void>();
  readonly #strangers = new TokenBucket(STRANGERS_PER_SECOND, STRANGERS_BURST);

  constructor(private readonly setup: EnrolmentSetup) {
    setup.keyring.on('changed', (id) => {
      if (this.#waiting.has(id) && setup.keyring.accepted(id)) setup.onAdmitted(id);
      this.#waiting.get(id)?.();
    });
  }

  async listen(host: string, port: number): Promise<void> {
    await once(this.#server.listen({ host, port, backlog: 4096 }), 'listening').catch((error) => {
      throw new BrineError(`cannot listen on ret_port: ${messageOf(error)}`);
    });
    this.#server.on('error', (error) => this.setup.log.error(`enrolment: ${error.message}`));
  }

  close(): void {
    this.#server.close();
  }

  async #read(socket: Socket): Promise<unknown> {
    this.#unread.add(socket);
    if (this.#unread.size > MAX_UNREAD) {
      const [oldest = socket] = this.#unread;
      this.#unread.delete(oldest);
      oldest.destroy();
    }
    const timer = setTimeout(() => socket.destroy(), REQUEST_TIMEOUT_MS);
    try {
      return await readMessage(socket, MAX_ENROLMENT_BYTES, FEW_NODES);
    } finally {
      clearTimeout(timer);
      this.#unread.delete(socket);
    }
  }

  async #serve(socket: Socket): Promise<void> {
    socket.on('error', () => {});
    const from = socket.remoteAddress;
    try {
      const message = await this.#read(socket);
      const version = sharedVersion(conform(versioned, message));
      const reply = version && (await this.#answer(conform(enrolRequest, message), version));
      writeMessage(socket, reply ?? PROTOCOL_VERSIONS);
      socket.destroySoon();
    } catch (error) {
      const peersFault = error instanceof Malformed || socket.destroyed;
      if (peersFault) measurements.emit('refusal', 'enrolment');
      this.setup.log[peersFault ? 'debug' : 'error'](`enrolment from ${from}: ${stackOf(error)}`);
      socket.destroy();
    }
  }

  async #answer(request: EnrolRequest, version: number): Promise<EnrolReply> {
    const { keyring, jobEndpoint } = this.setup;
    const known = keyring.accepted(request.id)?.signing_key === request.signingKey;
    if (!known && !this.#strangers.take()) throw new Malformed('too many enrolments');
    if (!isSignedBy(request.signingKey, 'enrol', requestParts(request), request.signature)) {
      throw new Malformed('the signature is wrong');
    }
    let decision: Decision = await keyring.enrol(request);
    if (decision.status === 'pending' && request.waitMs > 0 && this.#waiting.size < MAX_WAITING) {
      await this.#awaitDecision(request);
      // A key that was deleted meanwhile is not offered again until the minion next asks.
      if (keyring.accepted(request.id)) decision = await keyring.enrol(request);
    }
    if (decision.status === 'accepted' && request.role === 'daemon')
      this.setup.onAdmitted(request.id);

    const { signing, predecessors } = this.setup.identity();
    return {
      version,
      ...decision,
      ...jobEndpoint,
      signingKey: signing.public,
      predecessors: predecessors.map(({ key, signature }) => ({
        key,
        signature: Buffer.from(signature, 'base64url'),
      })),
      signature: signWith(
        signing,
        'enrolled',
        replyParts(request, { ...decision, ...jobEndpoint }),
      ),
    };
  }

  #awaitDecision({ id, waitMs }: EnrolRequest): Promise<void> {
    this.#waiting.get(id)?.();
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.#waiting.delete(id);
        resolve();
      };
      const timer = setTimeout(wake, Math.min(waitMs, MAX_WAIT_MS));
      this.#waiting.set(id, wake);
    });
  }
}
