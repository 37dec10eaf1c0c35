import { EventEmitter } from 'node:events';
import { TokenBucket } from '@brine/common/async/token-bucket.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { messageOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import type { EnrolReply, EnrolRequest, KeyStatus } from '@brine/common/protocol/enrolment.ts';
import { isSignedBy } from '@brine/common/protocol/signing.ts';
import { dict } from '@brine/common/values/value.ts';
import { addAuditRecords } from '../access/audit.ts';
import type { EventBus } from '../events/bus.ts';
import { measurements } from '../measurements.ts';
import {
  allKeys,
  fingerprintOf,
  keysChangedSince,
  conflictingKeys,
  lastKeyChange,
  putKey,
  type Key,
} from '../store/keys.ts';
import type { Database, Revocation } from '../store/schema.ts';
import type { Store } from '../store/store.ts';
import { automaticStatus } from './automatic.ts';
import { RevocationLog } from './revocation-log.ts';
import { addRevocation, revocationsSince } from './revocations.ts';

/** Anyone who can reach the port can offer a key, so there is a limit to how many are kept. */
const MAX_UNACCEPTED = 20_000;
const NEW_KEYS_PER_SECOND = 200;
const NEW_KEYS_BURST = 2000;
/** For each accepted key. The master cannot close a connection to the job port once it is in. */
const CONNECTIONS_PER_SECOND = 50;
const CONNECTIONS_BURST = 500;

const ACTS: Readonly<Record<KeyStatus, string>> = {
  accepted: 'accept',
  pending: 'pend',
  rejected: 'reject',
  denied: 'denied',
};

export type Decision = Pick<EnrolReply, 'status' | 'reason'>;
type Offered = Omit<Key, 'status'>;

const same = (a: Offered, b: Offered): boolean =>
  a.id === b.id && a.signing_key === b.signing_key && a.curve_key === b.curve_key;
const refusal = (reason: string): Decision => ({ status: 'refused', reason });

/**
 * The master's view of the keys in the store. It emits `revoked` with an id whose accepted key has
 * gone, and `changed` with an id whose keys differ in any way.
 */
export class Keyring extends EventEmitter<{ revoked: [string]; changed: [string] }> {
  readonly #byId = new Map<string, readonly Key[]>();
  readonly #accepted = new Map<string, Key>();
  /** By CURVE key. */
  readonly #admitted = new Map<string, { id: string; connections: TokenBucket }>();
  readonly #newKeys = new TokenBucket(NEW_KEYS_PER_SECOND, NEW_KEYS_BURST);
  /** The number of the last change in the store that this view has. */
  #lastChange: number | undefined;

  constructor(
    private readonly config: MasterConfig,
    private readonly store: Store,
    private readonly events: EventBus,
    private readonly log: Log,
  ) {
    super();
  }

  acceptedIds(): string[] {
    return [...this.#accepted.keys()];
  }

  accepted(id: string): Key | undefined {
    return this.#accepted.get(id);
  }

  /** Whether this key may open one more connection to the job port. */
  admits(curveKey: string): boolean {
    const admitted = this.#admitted.get(curveKey)?.connections.take() ?? false;
    if (!admitted) measurements.emit('refusal', 'connection');
    return admitted;
  }

  async reload(): Promise<void> {
    if ((await lastKeyChange(this.store.db)) === this.#lastChange) return;
    // As a write, it sees every change queued before it, and is applied in their order.
    const { last, ids, keys, revocations, undone } = await this.store.write(async (db) => {
      const had = this.#lastChange;
      // A store that was restored from a backup has fewer changes than before.
      const follows = had !== undefined && had <= (await lastKeyChange(db));
      return {
        undone: follows ? [] : await new RevocationLog(this.config).replay(db, this.log),
        ...(follows
          ? await keysChangedSince(db, had)
          : { ids: [...this.#byId.keys()], keys: await allKeys(db) }),
        revocations: await revocationsSince(db, follows ? had : -1),
        last: await lastKeyChange(db),
      };
    });
    for (const id of undone)
      this.log.warn(`the key of ${id} was revoked after this store was backed up, and stays so`);
    this.#logRevocations(revocations);
    this.#lastChange = last;
    const now = new Map(ids.map((id): [string, Key[]] => [id, []]));
    for (const key of keys) now.set(key.id, [...(now.get(key.id) ?? []), key]);
    for (const [id, own] of now) this.#follow(id, own);
  }

  /** A key is revoked all the same if this fails. */
  #logRevocations(revocations: readonly Revocation[]): void {
    try {
      new RevocationLog(this.config).record(revocations);
    } catch (error) {
      this.log.error(messageOf(error));
    }
  }

  /** Replaces this view's keys for `id`, and emits the change. */
  #follow(id: string, keys: readonly Key[]): void {
    const describe = (all: readonly Key[] = []): string =>
      all
        .map((key) => `${key.status} ${key.signing_key} ${key.curve_key}`)
        .sort()
        .join();
    if (describe(keys) === describe(this.#byId.get(id))) return;
    if (keys.length > 0) this.#byId.set(id, keys);
    else this.#byId.delete(id);

    const [had, has] = [this.#accepted.get(id), keys.find((key) => key.status === 'accepted')];
    if (had && !(has && same(had, has))) {
      this.#accepted.delete(id);
      if (this.#admitted.get(had.curve_key)?.id === id) this.#admitted.delete(had.curve_key);
      this.emit('revoked', id);
    }
    if (has && !this.#accepted.has(id)) {
      this.#accepted.set(id, has);
      const connections = new TokenBucket(CONNECTIONS_PER_SECOND, CONNECTIONS_BURST);
      this.#admitted.set(has.curve_key, { id, connections });
    }
    this.emit('changed', id);
  }

  /** Decides on an enrolment whose signature has been checked, and stores its key if new. */
  async enrol(request: EnrolRequest): Promise<Decision> {
    const decision = await this.#decide(request);
    if (decision.status !== 'accepted' && decision.status !== 'pending')
      measurements.emit('refusal', 'key');
    return decision;
  }

  async #decide(request: EnrolRequest): Promise<Decision> {
    const { id, signingKey: signing_key, curveKey: curve_key } = request;
    const offered = { id, kind: 'brine', signing_key, curve_key } as const;
    const settled = this.#byId.get(id)?.find((key) => same(key, offered))?.status;
    if (settled === 'accepted' || settled === 'rejected') return { status: settled, reason: '' };
    const automatic = automaticStatus(this.config, id, this.log);
    if (settled === 'pending' && automatic === 'pending') return { status: settled, reason: '' };
    if (!this.#newKeys.take()) return refusal('the master is taking too many new keys; try later');

    const { decision, now } = await this.store.write(async (db) => {
      const near = await conflictingKeys(db, offered);
      const decided = await this.#record(db, request, offered, near, automatic);
      if (decided.status !== 'refused' && decided.status !== settled)
        await this.#announce(db, offered, decided.status);
      return { decision: decided, now: await conflictingKeys(db, offered) };
    });
    this.#follow(
      id,
      now.filter((key) => key.id === id),
    );
    return decision;
  }

  async #record(
    db: Database,
    { endorsement }: EnrolRequest,
    offered: Offered,
    near: readonly Key[],
    automatic: KeyStatus,
  ): Promise<Decision> {
    const holder = near.find((key) => key.id !== offered.id);
    if (holder) {
      return refusal(`this key belongs to the id ${holder.id}; delete it there, or make a new key`);
    }
    const current = near.find((key) => key.status !== 'denied');
    let status = automatic;
    if (current && same(current, offered)) {
      if (current.status !== 'pending') status = current.status;
    } else if (current) {
      const parts = [offered.id, offered.signing_key, offered.curve_key];
      const succeeds =
        endorsement && isSignedBy(current.signing_key, 'minion-successor', parts, endorsement);
      status = succeeds ? current.status : 'denied';
    }
    const overlaps = (key: Key): boolean =>
      (key.signing_key === offered.signing_key) !== (key.curve_key === offered.curve_key);
    if (near.some(overlaps)) return refusal('half of this key is in use; make a new key');
    const unaccepted = this.#byId.size - this.#accepted.size;
    if (near.length === 0 && status !== 'accepted' && unaccepted >= MAX_UNACCEPTED) {
      return refusal(`the master holds its limit of ${MAX_UNACCEPTED} unaccepted keys`);
    }
    if (!near.some((key) => same(key, offered) && key.status === status))
      await putKey(db, offered, status);
    // After a rotation, the old key must not return.
    if (current?.status === 'accepted' && status === 'accepted' && !same(current, offered))
      await addRevocation(db, { ...current, action: 'delete' });
    return { status, reason: '' };
  }

  async #announce(db: Database, key: Offered, status: KeyStatus): Promise<void> {
    const pub = fingerprintOf(key);
    const message = `the key of ${key.id} is ${status} (${pub})`;
    this.store.afterCommit(() => {
      if (status === 'denied') this.log.warn(`${message}: another key holds that id`);
      else this.log.info(message);
    });
    if (status === 'accepted' || status === 'rejected') {
      const asked = { actor: key.id, via: 'enrolment', operation: 'keys', refusal: null };
      await addAuditRecords(db, [{ ...asked, subject: `${ACTS[status]} ${key.id}` }]);
    }
    const result = status === 'accepted' || status === 'pending';
    await this.events.record(db, 'salt/auth', () =>
      dict({ id: key.id, act: ACTS[status], pub, result }),
    );
  }
}
