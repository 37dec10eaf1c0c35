// A restore would bring back grains whose approval was withdrawn after the backup. So the last change
// for each minion is copied to a file beside the record of revoked keys, which a restore leaves alone.
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { messageOf, unlessMissing } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import { bytes, record } from '@brine/common/protocol/service.ts';
import { hexDigest } from '@brine/common/text/digest.ts';
import type { EventParts } from '../../events/bus.ts';
import { revocationsFolder } from '../../keys/revocation-log.ts';
import { restoreApprovedGrains, saveApproval, type Approval } from '../../store/approvals.ts';
import type { Database } from '../../store/schema.ts';

export type ApprovalParts = Pick<EventParts, 'store' | 'config' | 'log'>;

const copy = record({ format: z.literal(1), id: z.string(), grains: bytes, changed: z.int() });

const folderOf = ({ config }: ApprovalParts): string =>
  join(revocationsFolder(config), 'approvals');

/** Within a write: replaces a minion's approval. */
export async function replaceApproval(
  parts: ApprovalParts,
  db: Database,
  id: string,
  [before, after]: readonly [Approval, Approval],
): Promise<void> {
  if (Buffer.compare(before.grains, after.grains) === 0) return saveApproval(db, id, after);
  // The master that made the last change may have a clock that is ahead.
  const changed = Math.max(Date.now(), before.changed + 1);
  await saveApproval(db, id, { ...after, changed });
  async function write(): Promise<void> {
    mkdirSync(folderOf(parts), { recursive: true, mode: 0o700 });
    const content = encode({ format: 1, id, grains: after.grains, changed });
    const path = join(folderOf(parts), hexDigest('sha256', id));
    await writeAtomic(path, content, { mode: 0o600, durable: false });
  }
  const failed = (error: unknown): void =>
    parts.log.error(`a restored backup would not know the grains of ${id}: ${messageOf(error)}`);
  parts.store.afterCommit(() => void write().catch(failed));
}

/** Approves again, in place of what a restored store has, the grains that were approved later. */
export async function replayApprovals(parts: ApprovalParts): Promise<void> {
  const folder = folderOf(parts);
  const copies = (unlessMissing(() => readdirSync(folder)) ?? []).flatMap((name) => {
    try {
      return [conform(copy, decode(readFileSync(join(folder, name))))];
    } catch (error) {
      parts.log.warn(`${join(folder, name)} is left out: ${messageOf(error)}`);
      return [];
    }
  });
  if (copies.length > 0) await parts.store.write((db) => restoreApprovedGrains(db, copies));
}
