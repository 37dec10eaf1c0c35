import { setTimeout as wait } from 'node:timers/promises';
import { Router as RouterSocket } from 'zeromq';
import { BrineError, hasCode, messageOf } from '@brine/common/errors/error.ts';
import { toFrames } from '@brine/common/protocol/frames.ts';
import {
  HIGH_WATER_MARK,
  MAX_FRAME_BYTES,
  MAX_MESSAGE_BYTES,
} from '@brine/common/protocol/limits.ts';
import { z85, type KeyPair } from '@brine/common/protocol/signing.ts';

const ZAP_ADDRESS = 'inproc://zeromq.zap.01';
const ROUTING_ID = /^[\da-f]{32}$/;
const RETRY_MS = 5;
/** What a peer that does not read may cost before it is given up. */
const MAX_BACKLOG_BYTES = 2 * MAX_MESSAGE_BYTES;

/** libzmq's options ZMQ_IN_BATCH_SIZE and ZMQ_OUT_BATCH_SIZE, which zeromq.js does not name. */
const BATCH_SIZE_OPTIONS = [101, 102];
/** The default, 8 KB, takes 26 KB for each connection. Long messages bypass these buffers. */
const BATCH_BYTES = 1024;

class SmallBufferSocket extends RouterSocket {
  constructor(options: ConstructorParameters<typeof RouterSocket>[0]) {
    super(options);
    for (const option of BATCH_SIZE_OPTIONS) this.setInt32Option(option, BATCH_BYTES);
  }
}

interface Outgoing {
  readonly frames: Buffer[];
  readonly size: number;
  settle(sent: boolean): void;
}

export interface RouterSetup {
  readonly curve: KeyPair;
  admits(curveKey: string, host: string): boolean;
  /** `peer` is the routing id, which is a secret: never log it. */
  onMessage(peer: string, frames: Buffer[]): void;
  onUnreachable(peer: string): void;
}

/** The job port. It moves frames to and from peers whose CURVE key is admitted, and knows no more. */
export class Router {
  readonly #zap = new RouterSocket({ linger: 0 });
  readonly #socket: RouterSocket;
  readonly #queues = new Map<string, { messages: Outgoing[]; bytes: number }>();
  #pumping = false;

  constructor(private readonly setup: RouterSetup) {
    this.#socket = new SmallBufferSocket({
      curveServer: true,
      curveSecretKey: z85(setup.curve.secret),
      zapDomain: 'brine',
      // Without this, a missing handler would admit everyone.
      zapEnforceDomain: true,
      mandatory: true,
      sendTimeout: 0,
      linger: 0,
      backlog: 4096,
      handshakeInterval: 20_000,
      // The limit counts CURVE's own bytes too.
      maxMessageSize: MAX_FRAME_BYTES + 1024,
      sendHighWaterMark: HIGH_WATER_MARK,
      receiveHighWaterMark: HIGH_WATER_MARK,
    });
  }

  async listen(host: string, port: number): Promise<void> {
    await this.#zap.bind(ZAP_ADDRESS);
    this.#socket.ipv6 = host.includes(':');
    const address = `tcp://${this.#socket.ipv6 ? `[${host}]` : host}:${port}`;
    await this.#socket.bind(address).catch((error) => {
      throw new BrineError(`cannot listen on publish_port, ${address}: ${messageOf(error)}`);
    });
    void this.#authenticate();
    void this.#receive();
  }

  close(): void {
    this.#socket.close();
    this.#zap.close();
  }

  /** Answers libzmq's question about each new connection (ZeroMQ RFC 27). */
  async #authenticate(): Promise<void> {
    for await (const [sender = '', , , requestId = '', , host, , mechanism, key] of this.#zap) {
      const admitted =
        String(mechanism) === 'CURVE' &&
        key &&
        this.setup.admits(key.toString('base64url'), String(host));
      await this.#zap.send([sender, '', '1.0', requestId, admitted ? '200' : '400', '', '', '']);
    }
  }

  async #receive(): Promise<void> {
    for await (const [sender, ...frames] of this.#socket) {
      const peer = sender?.toString('latin1') ?? '';
      if (ROUTING_ID.test(peer)) this.setup.onMessage(peer, frames);
    }
  }

  /** Resolves to false when the message certainly did not leave whole. */
  send(peer: string, message: Buffer): Promise<boolean> {
    const frames = toFrames(message);
    return new Promise((settle) => {
      const queue = this.#queues.get(peer) ?? { messages: [], bytes: 0 };
      this.#queues.set(peer, queue);
      queue.messages.push({ frames, size: message.length, settle });
      queue.bytes += message.length;
      if (queue.bytes > MAX_BACKLOG_BYTES) this.#giveUp(peer);
      else if (!this.#pumping) void this.#pump();
    });
  }

  /** Drops what has not yet been sent to a peer. */
  discard(peer: string): void {
    for (const message of this.#queues.get(peer)?.messages.splice(0) ?? []) message.settle(false);
    this.#queues.delete(peer);
  }

  #giveUp(peer: string): void {
    this.discard(peer);
    this.setup.onUnreachable(peer);
  }

  /** A socket takes one send at a time. A peer that is behind waits, and holds up no other. */
  async #pump(): Promise<void> {
    this.#pumping = true;
    while (this.#queues.size > 0 && !this.#socket.closed) {
      for (const [peer, queue] of this.#queues) await this.#drain(peer, queue);
      if (this.#queues.size > 0) await wait(RETRY_MS);
    }
    this.#pumping = false;
  }

  async #drain(peer: string, queue: { messages: Outgoing[]; bytes: number }): Promise<void> {
    try {
      for (let message; (message = queue.messages.shift());) {
        const { frames } = message;
        try {
          for (; frames[0]; frames.shift()) await this.#socket.send([peer, frames[0]]);
        } catch (error) {
          queue.messages.unshift(message);
          throw error;
        }
        queue.bytes -= message.size;
        message.settle(true);
      }
      if (this.#queues.get(peer) === queue) this.#queues.delete(peer);
    } catch (error) {
      if (!hasCode(error, 'EAGAIN')) this.#giveUp(peer);
      if (this.#queues.get(peer) === queue) return;
      for (const message of queue.messages.splice(0)) message.settle(false);
    }
  }
}
