import type { Kysely } from 'kysely';
import type { KeyStatus } from '@brine/common/protocol/enrolment.ts';
import type { Return } from '@brine/common/protocol/job.ts';

/**
 * `sent` is recorded before the job leaves, so it means "may have arrived". A job that is still
 * `queued` at its deadline is as final as `undelivered`.
 */
export type DeliveryStatus =
  'queued' | 'sent' | 'running' | 'returned' | 'interrupted' | 'undelivered';

/** The transport that a key is for. */
export type KeyKind = 'brine';

/** `event` waits to be rendered, `job` and `runner` to be done, and `started` to end. */
export type ReactionStage = 'event' | 'job' | 'runner' | 'started';

/** A key was deleted, rejected, or replaced by another. */
export interface Revocation {
  uuid: string;
  id: string;
  signing_key: string;
  curve_key: string;
  action: 'delete' | 'reject';
}

/** Counts the mine's changes, so that a reader need fetch only what is new to it. */
export interface MineClock {
  revision: number;
  /** The last revision that removed an entry. */
  removed: number;
}

/**
 * Times are milliseconds since the epoch, and blobs are in the wire's encoding. Jobs' specs and
 * returns, reactions' work and relayed events are then encrypted.
 */
export interface Tables {
  meta: { format: number };
  keys: { id: string; kind: KeyKind; status: KeyStatus; signing_key: string; curve_key: string };
  /** For each id, the number of the last change to its keys, so that a master reads only what is new. */
  key_changes: { id: string; n: number };
  /** The stamp changes whenever the grains or pillar do. */
  minions: { id: string; grains: Uint8Array; pillar: Uint8Array | null; stamp: string };
  jobs: { jid: string; spec: Uint8Array; created: number; deadline: number };
  deliveries: {
    jid: string;
    minion: string;
    status: DeliveryStatus;
    /** The only journal that the job may be sent to again. */
    journal: string | null;
    updated: number;
    value: Uint8Array | null;
    retcode: number | null;
    success: number | null;
    out: Return['out'] | null;
    /** The texts in `value` that gpg decrypted. */
    secrets: Uint8Array | null;
    /** The boot that the minion said it would leave, until it has; and when it was to do so. */
    reboot_from: string | null;
    reboot_due: number | null;
  };
  approvals: {
    id: string;
    grains: Uint8Array;
    /** JSON. */
    environments: string;
    /** Whether the grains are those from after its first sync of `_grains`. */
    synced: number;
    /** When `grains` last changed. */
    changed: number;
  };
  /** `n` is the number of the change, as in `key_changes`. */
  revocations: Revocation & { n: number };
  /** At most one row: where the store lay when a master last started on it. */
  origin: { identity: string };
  mine: {
    minion: string;
    name: string;
    /** When the entry, or its minion's grains or pillar, last changed. */
    revision: number;
    /** Who may read it, as the JSON of a target and its type. Null for everyone. */
    allow: string | null;
    /** 1 when its function failed at the last update. `value` is then the earlier one, if any. */
    failed: number;
    size: number;
    value: Uint8Array | null;
  };
  mine_clock: MineClock & { id: number };
  /** One row for each run of a master. Its times are on the database's clock. */
  masters: {
    id: string;
    host: string;
    release: string;
    signing_key: string;
    started: number;
    seen: number;
  };
  /** The session that takes each minion's jobs. */
  connections: {
    minion: string;
    master: string;
    journal: string;
    release: string;
    since: number;
    address: string | null;
  };
  /** The events that minions have fired lately, so that a repeated request fires nothing. */
  fired_events: { minion: string; token: string; created: number };
  listeners: { id: string; master: string; tagmatch: string };
  /** The `n`th batch from the master `sender` to a listener on another. */
  relayed_events: { listener: string; sender: string; n: number; news: Uint8Array };
  /** One row: the ids last announced, a line each, and when they were last listed in full. */
  announced_presence: { minions: string; listed: number };
  reactions: {
    id: string;
    master: string;
    stage: ReactionStage;
    /** The minion that the event is about, or else its tag. */
    source: string;
    /** What it counts for against the limit of the queue, in bytes. */
    weight: number;
    work: Uint8Array;
    /** The run of a runner that has passed the checks for loops. */
    jid?: string | null;
    /** Until when the process of a `started` runner counts as alive. It moves this on by itself. */
    lease?: number | null;
    /** How that runner failed. */
    fault?: string | null;
  };
  /** What the master's returners have yet to take. `master` is the one that forwards it. */
  returner_backlog: {
    id: string;
    /** The key of its destination. */
    sink: string;
    master: string;
    /** What it counts for against the limit of the backlog, in bytes. */
    weight: number;
    created: number;
    /** Encrypted. */
    item: Uint8Array;
  };
  /** The reactions that led to a job or run. `root` names the event that began them. */
  causes: { jid: string; root: string; chain: Uint8Array; created: number };
  repeat_credits: { root: string; credit: number; created: number };
  /** `entries` is the length of the log. */
  rollouts: { id: string; entries: number; ended: number | null };
  rollout_plans: { rollout: string; plan: Uint8Array };
  /** `jid` is a job that the entry published. It does not expire before the rollout does. */
  rollout_log: { rollout: string; n: number; at: number; jid: string | null; entry: Uint8Array };
  /** The runs that minions have reported, so that a repeated report is known. */
  scheduled_runs: { minion: string; token: string; stored: number };
  /** For each job of the masters' own schedule: each master's last run, and how many it has going. */
  schedule_turns: { name: string; master: string; due: number; running: number };
  /** Who asked for what. `refusal` says why it was not allowed. */
  audit: {
    at: number;
    actor: string;
    via: string;
    operation: string;
    subject: string;
    refusal: string | null;
    /** 1 if it is kept only as long as jobs are. */
    routine: number;
  };
}

export type Database = Kysely<Tables>;
