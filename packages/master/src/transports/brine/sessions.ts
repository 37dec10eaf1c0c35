import { randomBytes } from 'node:crypto';
import { TokenBucket } from '@brine/common/async/token-bucket.ts';
import { BrineError, messageOf, stackOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import { loginParts } from '@brine/common/protocol/enrolment.ts';
import { Assembler } from '@brine/common/protocol/frames.ts';
import { FEW_NODES, MAX_GRAINS_BYTES } from '@brine/common/protocol/limits.ts';
import { MISSED_BEATS, REQUEST_WINDOW } from '@brine/common/protocol/limits.ts';
import {
  jobService,
  minionService,
  upMessage,
  type DownMessage,
  type MinionService,
  type UpMessage,
} from '@brine/common/protocol/messages.ts';
import { Malformed } from '@brine/common/protocol/scan.ts';
import { scheduleService } from '@brine/common/protocol/schedule.ts';
import { dispatch, type Handlers } from '@brine/common/protocol/service.ts';
import { generatePair, isSignedBy } from '@brine/common/protocol/signing.ts';
import { dict, type Dict } from '@brine/common/values/value.ts';
import type { EventBus } from '../../events/bus.ts';
import type { Keyring } from '../../keys/keyring.ts';
import { measurements } from '../../measurements.ts';
import type { MinionLink } from '../../minions/link.ts';
import type { Presence } from '../../minions/presence.ts';
import { MultipartGuard, wireBytes } from './multipart.ts';
import { Quota } from './quota.ts';
import { Router } from './router.ts';
import { Session, type Login } from './session.ts';

const TICK_MS = 500;
const MIN_BEAT_MS = 2000;
/** Heartbeats slow down in a large fleet, so that they never come faster than this. */
const BEATS_PER_SECOND = 500;
/** A `call` session may be busy for long. A failed heartbeat shows when it has gone. */
const CALL_SILENCE_MS = 600_000;
const LOGIN_SILENCE_MS = 30_000;

const MAX_LOGIN_BYTES = 1024;
const MAX_LOGINS_UNDER_WAY = 20_000;
const MAX_SESSIONS_PER_ID = 256;
/** Only a return is longer than this, and it has few parts, as its value travels encoded. */
const MAX_REQUEST_BYTES = 2 * MAX_GRAINS_BYTES + 2 ** 16;
const MAX_REQUEST_NODES = 20_000;
const MAX_UNFINISHED_BYTES = 512 * 2 ** 20;
const FRAMES_PER_SECOND = 5000;
const FRAMES_BURST = 10_000;

const DAEMON_REQUESTS = new Set([...Object.keys(jobService), ...Object.keys(scheduleService)]);

/** One connection, by its routing id. */
interface Peer {
  readonly key: string;
  readonly assembler: Assembler;
  readonly frames: TokenBucket;
  /** Null once it has been used. */
  nonce?: Buffer | null;
  session?: Session;
  quota?: Quota;
  /** A ROUTER cannot close a connection, so a closed peer's frames are dropped unread. */
  closed: boolean;
  silentMs: number;
  unspokenMs: number;
  wireBytes: number;
}

export interface SessionsSetup {
  readonly keyring: Keyring;
  readonly presence: Presence;
  readonly events: EventBus;
  readonly log: Log;
  /** The master's settings that bear on a minion's state runs. */
  readonly settings: Dict;
  readonly services: Handlers<MinionService, MinionLink>;
}

/** Serves the job port: logs peers in, holds them to the limits, and notices when they go. */
export class Sessions {
  /** New with each start. A minion learns it, signed, when it enrols. */
  readonly curve = generatePair('x25519');
  readonly #router: Router;
  readonly #peers = new Map<string, Peer>();
  readonly #anonymous = new Set<Peer>();
  readonly #byId = new Map<string, Set<Peer>>();
  /** Kept per minion, not per session, so that reconnecting does not reset the quota. */
  readonly #quotas = new Map<string, Quota>();
  readonly #ticker = setInterval(() => this.#tick(), TICK_MS);
  /** By CURVE key: the address that it last connected from. */
  readonly #hosts = new Map<string, string>();
  #multipart: MultipartGuard | undefined;
  #unfinishedBytes = 0;

  constructor(private readonly setup: SessionsSetup) {
    this.#router = new Router({
      curve: this.curve,
      admits: (key, host) => setup.keyring.admits(key) && Boolean(this.#hosts.set(key, host)),
      onMessage: (key, frames) => this.#onMessage(key, frames),
      onUnreachable: (key) => this.#end(this.#peers.get(key), 'its connection closed'),
    });
    setup.keyring.on('revoked', (id) => {
      this.#quotas.delete(id);
      for (const peer of this.#byId.get(id) ?? [])
        this.#close(peer, 'its key is no longer accepted');
    });
  }

  listen(host: string, port: number): Promise<void> {
    const { keyring, log } = this.setup;
    this.#multipart = new MultipartGuard({
      port,
      log,
      delivered: () => new Map(Array.from(this.#peers, ([key, peer]) => [key, peer.wireBytes])),
      idsAt: (address) =>
        keyring
          .acceptedIds()
          .filter((id) => this.#hosts.get(keyring.accepted(id)?.curve_key ?? '') === address),
    });
    return this.#router.listen(host, port);
  }

  close(): void {
    clearInterval(this.#ticker);
    this.#router.close();
  }

  get #beatMs(): number {
    return Math.max(MIN_BEAT_MS, Math.ceil(this.#peers.size / BEATS_PER_SECOND) * 1000);
  }

  async #send(peer: Peer, message: DownMessage): Promise<boolean> {
    if (peer.closed) return false;
    peer.unspokenMs = 0;
    const bytes = encode(message);
    const sent = this.#router.send(peer.key, bytes);
    const { quota } = peer;
    if (!quota) return sent;
    quota.heldBytes += bytes.length;
    return sent.finally(() => (quota.heldBytes -= bytes.length));
  }

  #countPartialBytes({ quota }: Peer, bytes: number): void {
    this.#unfinishedBytes += bytes;
    if (quota) quota.heldBytes += bytes;
  }

  #end(peer: Peer | undefined, why: string): void {
    if (!peer || peer.closed) return;
    peer.closed = true;
    this.#countPartialBytes(peer, -peer.assembler.held);
    peer.assembler.clear();
    this.#router.discard(peer.key);
    this.#markAnonymous(peer);
    const { session } = peer;
    if (!session) return;
    session.ended = true;
    this.setup.presence.remove(session);
    const siblings = this.#byId.get(session.id);
    if (siblings?.delete(peer) && siblings.size === 0) this.#byId.delete(session.id);
    for (const wake of session.watchers) wake();
    if (session.role === 'daemon') this.setup.log.info(`${session.id} has gone: ${why}`);
  }

  /** Ends a session, and tells the peer why. */
  #close(peer: Peer, reason: string): void {
    this.#end(peer, reason);
    void this.#router.send(peer.key, encode({ type: 'closed', reason } satisfies DownMessage));
  }

  /** Tracks a peer that has no session. Past the limit, the oldest such peer is dropped. */
  #markAnonymous(peer: Peer): void {
    this.#anonymous.add(peer);
    if (this.#anonymous.size <= MAX_LOGINS_UNDER_WAY) return;
    const [oldest = peer] = this.#anonymous;
    this.#forget(oldest);
  }

  #forget(peer: Peer): void {
    peer.closed = true;
    this.#anonymous.delete(peer);
    this.#peers.delete(peer.key);
    this.#router.discard(peer.key);
  }

  #addPeer(key: string): Peer {
    const frames = new TokenBucket(FRAMES_PER_SECOND, FRAMES_BURST);
    const peer = {
      key,
      frames,
      assembler: new Assembler(),
      closed: false,
      silentMs: 0,
      unspokenMs: 0,
      wireBytes: 0,
    };
    this.#peers.set(key, peer);
    this.#markAnonymous(peer);
    return peer;
  }

  #onMessage(key: string, frames: Buffer[]): void {
    const peer = this.#peers.get(key) ?? this.#addPeer(key);
    const [frame] = frames;
    peer.silentMs = 0;
    for (const one of frames) peer.wireBytes += wireBytes(one);
    if (peer.closed) return;
    try {
      if (!frame || frames.length > 1) throw new Malformed('a multipart message');
      if (!peer.frames.take()) throw new Malformed(`over ${FRAMES_PER_SECOND} messages a second`);
      if (!peer.session && frame.length > MAX_LOGIN_BYTES) throw new Malformed('no session');
      const held = peer.assembler.held;
      const message = peer.assembler.add(frame);
      this.#countPartialBytes(peer, peer.assembler.held - held);
      if (this.#unfinishedBytes > MAX_UNFINISHED_BYTES && !message) {
        throw new Malformed('the master is receiving too many large messages');
      }
      const { session, quota } = peer;
      quota?.check();
      for (const wake of session?.watchers ?? []) wake();
      if (!message) return;
      if (session) quota?.submit(message, () => this.#read(peer, session, message));
      else this.#handshake(peer, conform(upMessage, decode(message, FEW_NODES)));
    } catch (error) {
      this.#refuse(peer, error);
    }
  }

  #refuse(peer: Peer, error: unknown): void {
    if (peer.closed) return;
    const { log } = this.setup;
    measurements.emit('refusal', peer.session ? 'session' : 'login');
    if (peer.session) log.warn(`ending a session of ${peer.session.id}: ${stackOf(error)}`);
    else log.debug(`refusing a connection: ${stackOf(error)}`);
    this.#close(peer, messageOf(error));
  }

  /** Before its login, a peer may say two things, once each. */
  #handshake(peer: Peer, message: UpMessage): void {
    if (message.type === 'hello' && peer.nonce === undefined) {
      peer.nonce = randomBytes(16);
      void this.#send(peer, { type: 'challenge', nonce: peer.nonce });
    } else if (message.type === 'login') {
      this.#logIn(peer, message).catch((error) => this.#refuse(peer, error));
    } else throw new Malformed('no session');
  }

  /** Handles a session's message. Resolves once a request is served, before its answer is read. */
  #read(peer: Peer, session: Session, bytes: Buffer): Promise<void> | undefined {
    if (peer.closed) return undefined;
    try {
      const maxNodes = bytes.length > MAX_REQUEST_BYTES ? FEW_NODES : MAX_REQUEST_NODES;
      const message = conform(upMessage, decode(bytes, maxNodes));
      if (message.type === 'beat') session.readClock(message.clock);
      else if (message.type === 'bye') this.#end(peer, 'it stopped');
      else if (message.type !== 'ask') throw new Malformed('a second login');
      else {
        peer.quota?.check();
        // A minion may have an answer a moment before it is counted here, hence the slack.
        if (++session.asking > 2 * REQUEST_WINDOW)
          throw new Malformed(`over ${REQUEST_WINDOW} requests at once`);
        if (session.role !== 'daemon' && DAEMON_REQUESTS.has(message.name))
          throw new Malformed('only a daemon takes jobs');
        const served = dispatch(minionService, this.setup.services, message, session);
        return this.#answer(peer, session, message.n, served);
      }
    } catch (error) {
      this.#refuse(peer, error);
    }
    return undefined;
  }

  async #logIn(peer: Peer, login: Login): Promise<void> {
    const { keyring, presence, settings } = this.setup;
    const { nonce } = peer;
    peer.nonce = null;
    const key = keyring.accepted(login.id);
    const parts = nonce && loginParts(this.curve.public, nonce, login);
    if (!key || !parts || !isSignedBy(key.signing_key, 'login', parts, login.signature)) {
      throw new Malformed('the login is not signed by an accepted key');
    }
    const address = this.#hosts.get(key.curve_key)?.replace(/^::ffff:(?=\d+\.)/, '');
    const session = new Session(login, (message) => this.#send(peer, message), address);
    if (login.role === 'daemon') {
      for (let rival; (rival = this.#daemonOf(login.id));) await this.#displace(rival, login);
    }
    const siblings = this.#byId.get(login.id) ?? new Set();
    if (peer.closed || keyring.accepted(login.id) !== key) throw new Malformed('no session');
    if (siblings.size >= MAX_SESSIONS_PER_ID) {
      throw new BrineError(`one minion may have at most ${MAX_SESSIONS_PER_ID} sessions`);
    }
    peer.session = session;
    peer.quota = this.#quotas.get(login.id) ?? new Quota();
    this.#quotas.set(login.id, peer.quota);
    this.#anonymous.delete(peer);
    this.#byId.set(login.id, siblings.add(peer));
    if (login.role === 'daemon') presence.add(session);
    session.beatMs = this.#beatMs;
    void session.send({ type: 'welcome', beatMs: session.beatMs, settings });
  }

  #daemonOf(id: string): Session | undefined {
    const link = this.setup.presence.link(id);
    return link instanceof Session ? link : undefined;
  }

  /** Ends the session that a daemon's login replaces, unless another host is alive on it. */
  async #displace(rival: Session, { id, instance }: Login): Promise<void> {
    // Probes twice, as a late message from a dead daemon could pass for one answer.
    if (rival.instance !== instance && (await rival.probe()) && (await rival.probe())) {
      const reason = `another host is connected as ${id} with the same key, and keeps its jobs`;
      this.setup.log.error(`${reason}; give one of the two a new id and key`);
      this.setup.events.emit('salt/auth', () => dict({ id, act: 'clone', result: false }));
      throw new BrineError(reason);
    }
    for (const peer of this.#byId.get(id) ?? []) {
      if (peer.session === rival) this.#close(peer, 'it connected again');
    }
  }

  async #answer(peer: Peer, session: Session, n: number, served: Promise<unknown>): Promise<void> {
    const answered = (): void => void (session.asking -= 1);
    const explain = (error: unknown): void => {
      if (error instanceof Malformed) return this.#refuse(peer, error);
      const ours = !(error instanceof BrineError);
      if (ours) this.setup.log.error(`a request of ${session.id} failed: ${stackOf(error)}`);
      const message = ours ? "the master failed; see the master's log" : messageOf(error);
      void session.send({ type: 'error', n, message }).then(answered);
    };
    await served.then((body) => {
      session.send({ type: 'answer', n, body }).then(answered, explain);
    }, explain);
  }

  /** Counts ticks rather than time, so that a pause of the master's own costs no minion its session. */
  #tick(): void {
    this.#multipart?.check();
    const beatMs = this.#beatMs;
    for (const peer of this.#peers.values()) {
      peer.silentMs += TICK_MS;
      peer.unspokenMs += TICK_MS;
      const { session } = peer;
      if (!session || peer.closed) {
        if (peer.silentMs > LOGIN_SILENCE_MS) this.#forget(peer);
        continue;
      }
      const timeoutMs =
        session.role === 'call' ? CALL_SILENCE_MS : session.beatMs * (MISSED_BEATS + 1);
      if (peer.silentMs > timeoutMs) this.#close(peer, 'it fell silent');
      else if (peer.unspokenMs >= session.beatMs) {
        // The interval never shortens, or the silence of the longer one would count as missed
        // heartbeats.
        session.beatMs = Math.max(session.beatMs, beatMs);
        void session.send({ type: 'beat', beatMs: session.beatMs, probe: false });
      }
    }
  }
}
