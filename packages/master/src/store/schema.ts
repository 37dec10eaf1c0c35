import type { Kysely } from 'kysely';
import type { KeyStatus } from '@brine/common/protocol/enrolment.ts';
import type { Return } from '@brine/common/protocol/job.ts';
import type { ClusterTables } from '../cluster/queries.ts';
import type { EventsTables } from '../events/queries.ts';
import type { RevocationsTables } from '../keys/revocations.ts';
import type { RolloutsTables } from '../rollouts/queries.ts';
import type { ScheduleTables } from '../schedule/queries.ts';
import type { ApprovalsTables } from './approvals.ts';
import type { MineTables } from './mine.ts';

/**
 * `sent` is recorded before the job leaves, so it means "may have arrived". A job that is still
 * `queued` at its deadline is as final as `undelivered`.
 */
export type DeliveryStatus =
  'queued' | 'sent' | 'running' | 'returned' | 'interrupted' | 'undelivered';

/** Times are milliseconds since the epoch, and blobs are in the wire's encoding. */
export interface Tables
  extends
    ApprovalsTables,
    ClusterTables,
    EventsTables,
    MineTables,
    RevocationsTables,
    RolloutsTables,
    ScheduleTables {
  meta: { format: number };
  keys: { id: string; status: KeyStatus; signing_key: string; curve_key: string };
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
    /** JSON: the decrypted texts that `value` holds. */
    secrets: string | null;
  };
}

export type Database = Kysely<Tables>;
