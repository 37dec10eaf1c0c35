import { randomBytes } from 'node:crypto';
import { setTimeout as wait } from 'node:timers/promises';
import { Dealer } from 'zeromq';
import { Limiter } from '@brine/common/async/limiter.ts';
import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import { loginParts } from '@brine/common/protocol/enrolment.ts';
import { Assembler, toFrames } from '@brine/common/protocol/frames.ts';
import {
  HIGH_WATER_MARK,
  MAX_FRAME_BYTES,
  MAX_MESSAGE_BYTES,
} from '@brine/common/protocol/limits.ts';
import { MISSED_BEATS, REQUEST_WINDOW } from '@brine/common/protocol/limits.ts';
import { downMessage, minionService } from '@brine/common/protocol/messages.ts';
import type { DownMessage, MinionService, UpMessage } from '@brine/common/protocol/messages.ts';
import { checkAnswer, type Answer, type Ask } from '@brine/common/protocol/service.ts';
import { signWith, z85 } from '@brine/common/protocol/signing.ts';
import { Dict } from '@brine/common/values/value.ts';
import { VERSION } from '@brine/common/version.ts';
import type { Admission } from '../enrolment/enrol.ts';
import { steadyClock } from './steady-clock.ts';

/** Until the master has named the interval. It allows for a master that many are joining. */
const LOGIN_BEAT_MS = 7000;
const FAREWELL_MS = 100;

/** The connection ended. A request may or may not have been served. */
export class Disconnected extends BrineError {}

export type JobMessage = Extract<DownMessage, { type: 'job' }>;

export interface Credentials {
  readonly id: string;
  readonly role: 'daemon' | 'call';
  readonly instance: string;
  readonly journal: string;
}

interface Request {
  readonly frames: Buffer[];
  readonly bytes: number;
  resolve(answer: unknown): void;
  reject(error: Error): void;
}

/** One socket to the master, and one session on it. When either fails, a new one is made. */
export class Connection {
  /** Settles when the login has succeeded or failed. */
  readonly opened: Promise<void>;
  /** Resolves, with the reason, when it is over. */
  readonly ended: Promise<string>;
  /** The master's settings for state runs. */
  settings = new Dict();

  readonly #socket: Dealer;
  readonly #asked = new Map<number, Request>();
  readonly #unasked = new Map<number, Request>();
  readonly #sends = new Limiter(1);
  #lastRequest = 0;
  #missed = 0;
  #heart: { readonly ms: number; readonly timer: NodeJS.Timeout } | undefined;
  #welcomed = false;
  #reason: string | undefined;
  #onOpen = (): void => {};
  #onEnd = (_reason: string): void => {};

  constructor(
    private readonly admission: Admission,
    private readonly credentials: Credentials,
    private readonly onJob: (job: JobMessage) => void = () => {},
  ) {
    const { keys, address, port, masterKey } = admission;
    this.ended = new Promise((resolve) => (this.#onEnd = resolve));
    this.opened = new Promise((resolve, reject) => {
      this.#onOpen = resolve;
      void this.ended.then((reason) => reject(new Disconnected(reason)));
    });
    const socket = new Dealer({
      routingId: randomBytes(16).toString('hex'),
      curveServerKey: z85(masterKey),
      curvePublicKey: z85(keys.curve.public),
      curveSecretKey: z85(keys.curve.secret),
      ipv6: address.includes(':'),
      // The master's CURVE key changes when it restarts, so libzmq's own retries could not succeed.
      reconnectInterval: -1,
      linger: 0,
      maxMessageSize: MAX_FRAME_BYTES + 1024,
      sendHighWaterMark: HIGH_WATER_MARK,
      receiveHighWaterMark: HIGH_WATER_MARK,
    });
    this.#socket = socket;
    // What the master said last, such as why it ended the session, is read first.
    const lost = (reason: string) => (): void => void setImmediate(() => this.#end(reason));
    socket.events.on('close', lost(`its job port, ${port}, cannot be reached`));
    socket.events.on('disconnect', lost('the connection closed'));
    socket.connect(`tcp://${socket.ipv6 ? `[${address}]` : address}:${port}`);
    this.#beatEvery(LOGIN_BEAT_MS);
    this.#receive().catch((error) => this.#end(messageOf(error)));
    this.#send({ type: 'hello' });
  }

  get isOpen(): boolean {
    return this.#welcomed && this.#reason === undefined;
  }

  async ask<Name extends keyof MinionService>(
    name: Name,
    body: Ask<MinionService, Name>,
  ): Promise<Answer<MinionService, Name>> {
    if (this.#reason !== undefined) throw new Disconnected(this.#reason);
    const n = ++this.#lastRequest;
    const message = encode({ type: 'ask', n, name, body } satisfies UpMessage);
    const request = { frames: toFrames(message), bytes: message.length };
    const answer = await new Promise((resolve, reject) => {
      this.#unasked.set(n, { ...request, resolve, reject });
      this.#fillWindow();
    });
    return checkAnswer(minionService, name, answer);
  }

  /** Tells the master, so that it need not find out for itself. */
  async close(): Promise<void> {
    if (this.isOpen) {
      this.#socket.linger = FAREWELL_MS;
      this.#send({ type: 'bye' });
      await Promise.race([this.#sends.turn(), wait(FAREWELL_MS)]);
    }
    this.#end('it was closed');
  }

  #end(reason: string): void {
    if (this.#reason !== undefined) return;
    this.#reason = reason;
    clearInterval(this.#heart?.timer);
    this.#socket.close();
    for (const requests of [this.#asked, this.#unasked]) {
      for (const request of requests.values()) request.reject(new Disconnected(reason));
      requests.clear();
    }
    this.#onEnd(reason);
  }

  #fillWindow(): void {
    for (const [n, request] of this.#unasked) {
      const bytes = [...this.#asked.values()].reduce((sum, asked) => sum + asked.bytes, 0);
      if (this.#asked.size >= REQUEST_WINDOW || bytes + request.bytes > MAX_MESSAGE_BYTES) return;
      this.#unasked.delete(n);
      this.#asked.set(n, request);
      this.#sendFrames(request.frames);
    }
  }

  #send(message: UpMessage): void {
    this.#sendFrames(toFrames(encode(message)));
  }

  /** A socket takes one send at a time. */
  #sendFrames(frames: Buffer[]): void {
    void this.#sends.run(async () => {
      try {
        for (const frame of frames.splice(0)) await this.#socket.send(frame);
      } catch (error) {
        this.#end(messageOf(error));
      }
    });
  }

  /**
   * Counts heartbeats rather than time, so that a pause of this process is not taken for silence.
   */
  #beatEvery(ms: number): void {
    if (this.#heart?.ms === ms) return;
    clearInterval(this.#heart?.timer);
    const timer = setInterval(() => {
      this.#missed += 1;
      if (this.#missed > MISSED_BEATS) this.#end('it fell silent');
      else if (this.#welcomed) this.#send({ type: 'beat', clock: steadyClock() });
    }, ms);
    this.#heart = { ms, timer };
  }

  async #receive(): Promise<void> {
    const assembler = new Assembler();
    for await (const [frame] of this.#socket) {
      this.#missed = 0;
      const message = frame && assembler.add(frame);
      if (message) this.#handle(conform(downMessage, decode(message)));
    }
  }

  #handle(message: DownMessage): void {
    if (message.type === 'challenge') return this.#logIn(message.nonce);
    if (message.type === 'closed') return this.#end(message.reason);
    if (message.type === 'job') return this.onJob(message);
    if (message.type === 'answer' || message.type === 'error') {
      const request = this.#asked.get(message.n);
      this.#asked.delete(message.n);
      if (message.type === 'answer') request?.resolve(message.body);
      else request?.reject(new BrineError(message.message));
      return this.#fillWindow();
    }
    const changed = this.#heart?.ms !== message.beatMs;
    this.#beatEvery(message.beatMs);
    if (message.type === 'welcome') {
      this.#welcomed = true;
      this.settings = message.settings;
      this.#onOpen();
    } else if (message.probe || changed) this.#send({ type: 'beat', clock: steadyClock() });
  }

  #logIn(nonce: Uint8Array): void {
    const { admission, credentials } = this;
    const parts = loginParts(admission.masterKey, nonce, credentials);
    const signature = signWith(admission.keys.signing, 'login', parts);
    this.#send({
      type: 'login',
      ...credentials,
      release: VERSION,
      clock: steadyClock(),
      signature,
    });
  }
}
