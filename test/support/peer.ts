// A client of the protocol that holds itself to none of its rules, for a test's own master.
import { randomBytes, randomUUID } from 'node:crypto';
import { connect } from 'node:net';
import { Dealer } from 'zeromq';
import { conform, decode, encode } from '../../packages/common/src/protocol/codec.ts';
import { enrolReply, loginParts } from '../../packages/common/src/protocol/enrolment.ts';
import { requestParts } from '../../packages/common/src/protocol/enrolment.ts';
import { Assembler, toFrames } from '../../packages/common/src/protocol/frames.ts';
import { downMessage, type DownMessage } from '../../packages/common/src/protocol/messages.ts';
import { generatePair, signWith, z85 } from '../../packages/common/src/protocol/signing.ts';
import { readMessage, writeMessage } from '../../packages/common/src/protocol/stream.ts';
import { toPlain } from '../../packages/common/src/values/convert.ts';
import type { Value } from '../../packages/common/src/values/value.ts';
import { until, type Fleet } from './fleet.ts';

export const newKeys = () => ({ signing: generatePair('ed25519'), curve: generatePair('x25519') });
export type Keys = ReturnType<typeof newKeys>;

export function enrolment(id: string, keys: Keys) {
  const offer = {
    id,
    nonce: randomBytes(16),
    signingKey: keys.signing.public,
    curveKey: keys.curve.public,
  };
  const signature = signWith(keys.signing, 'enrol', requestParts(offer));
  return { ...offer, signature, version: 1, role: 'call', waitMs: 0 };
}

export const enrolmentSocket = (fleet: Fleet) =>
  connect(fleet.ports.ret_port, '127.0.0.1').on('error', () => {});

/** The enrolment port's answer to a message or to raw bytes; undefined if it hangs up. */
export async function knock(fleet: Fleet, message: object) {
  const socket = enrolmentSocket(fleet);
  if (message instanceof Buffer) socket.write(message);
  else writeMessage(socket, message);
  return readMessage(socket, 2 ** 16)
    .catch(() => undefined)
    .finally(() => socket.destroy());
}

export const enrol = async (fleet: Fleet, id: string, keys: Keys, more = {}) =>
  conform(enrolReply, await knock(fleet, { ...enrolment(id, keys), ...more }));

export class Peer {
  readonly socket: Dealer;
  readonly received: DownMessage[] = [];
  turnedAway = false;
  #sending = Promise.resolve();
  #asked = 0;
  #heart?: NodeJS.Timeout;

  constructor(
    fleet: Fleet,
    readonly keys: Keys,
    readonly masterKey: string,
  ) {
    this.socket = new Dealer({
      routingId: randomBytes(16).toString('hex'),
      curveServerKey: z85(masterKey),
      curvePublicKey: z85(keys.curve.public),
      curveSecretKey: z85(keys.curve.secret),
      reconnectInterval: -1,
      linger: 0,
    });
    this.socket.events.on('handshake:error:auth', () => (this.turnedAway = true));
    this.socket.connect(`tcp://127.0.0.1:${fleet.ports.publish_port}`);
    void this.#receive();
  }

  /** Enrols, and connects without logging in. */
  static async connect(fleet: Fleet, id: string, keys = newKeys()) {
    return new Peer(fleet, keys, (await enrol(fleet, id, keys)).curveKey);
  }

  async #receive() {
    const assembler = new Assembler();
    for await (const [frame] of this.socket) {
      const message = assembler.add(frame!);
      if (message) this.received.push(conform(downMessage, decode(message)));
    }
  }

  /** Each item is one ZeroMQ message. */
  sendRaw(...messages: (Buffer | Buffer[])[]) {
    const sendAll = async () => {
      for (const message of messages) await this.socket.send(message);
    };
    return (this.#sending = this.#sending.then(sendAll).catch(() => {}));
  }

  send(message: unknown) {
    return this.sendRaw(...toFrames(encode(message)));
  }

  next<Type extends DownMessage['type']>(...types: Type[]) {
    const wanted = (message: DownMessage): message is Extract<DownMessage, { type: Type }> =>
      types.some((type) => type === message.type);
    return until(`the master sends ${types.join(' or ')}`, () => this.received.find(wanted));
  }

  /** Why the master ended the session. */
  async closed() {
    return (await this.next('closed')).reason;
  }

  async signedLogin(id: string, role = 'call') {
    void this.send({ type: 'hello' });
    const { nonce } = await this.next('challenge');
    const login = { id, role, instance: randomUUID(), journal: 'none' };
    const signature = signWith(
      this.keys.signing,
      'login',
      loginParts(this.masterKey, nonce, login),
    );
    return { type: 'login', ...login, release: '0', clock: 0, signature };
  }

  async logIn(id: string, role = 'call') {
    void this.send(await this.signedLogin(id, role));
    await this.next('welcome');
    this.#heart = setInterval(() => void this.send({ type: 'beat', clock: 0 }), 1000);
    return this;
  }

  /** Logs in as a daemon that takes jobs. */
  async takeJobs(id: string) {
    await this.logIn(id, 'daemon');
    await this.ask('ready', { grains: encode({}), jids: [] });
    return this;
  }

  /** `{ answer }`, `{ error }`, or `{ closed }` if the request ended the session. */
  async ask(
    name: string,
    body: unknown,
  ): Promise<{ answer?: unknown; error?: string; closed?: string }> {
    const n = ++this.#asked;
    void this.send({ type: 'ask', n, name, body });
    const reply = await until(`${name} is answered`, () =>
      this.received.find((got) => got.type === 'closed' || ('n' in got && got.n === n)),
    );
    if (reply.type === 'answer') return { answer: toPlain(reply.body as Value) };
    return reply.type === 'error' ? { error: reply.message } : { closed: await this.closed() };
  }

  /** Sends no more beats. */
  hush() {
    clearInterval(this.#heart);
  }

  async stop() {
    this.hush();
    this.socket.close();
  }
}
