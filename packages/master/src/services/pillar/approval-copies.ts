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
import {
  approvalTimes,
  readApproval,
  restoreApprovedGrains,
  saveApproval,
  type Approval,
} from '../../store/approvals.ts';
import type { Database } from '../../store/schema.ts';

export type ApprovalParts = Pick<EventParts, 'store' | 'config' | 'log'>;

const COPY_MS = 10_000;

const copy = record({ format: z.literal(1), id: z.string(), grains: bytes, changed: z.int() });

const folderOf = ({ config }: ApprovalParts): string =>
  join(revocationsFolder(config), 'approvals');

async function writeCopy(
  parts: ApprovalParts,
  id: string,
  { grains, changed }: Approval,
): Promise<boolean> {
  try {
    mkdirSync(folderOf(parts), { recursive: true, mode: 0o700 });
    const path = join(folderOf(parts), hexDigest('sha256', id));
    const content = encode({ format: 1, id, grains, changed });
    await writeAtomic(path, content, { mode: 0o600, durable: false });
    return true;
  } catch (error) {
    parts.log.error(`a restored backup would not know the grains of ${id}: ${messageOf(error)}`);
    return false;
  }
}

/** Within a write: replaces a minion's approval. */
export async function replaceApproval(
  parts: ApprovalParts,
  db: Database,
  id: string,
  [before, after]: readonly [Approval, Approval],
): Promise<void> {
  if (Buffer.compare(before.grains, after.grains) === 0) return saveApproval(db, id, after);
  // The master that made the last change may have a clock that is ahead.
  const approval = { ...after, changed: Math.max(Date.now(), before.changed + 1) };
  await saveApproval(db, id, approval);
  parts.store.afterCommit(() => void writeCopy(parts, id, approval));
}

/**
 * Replaces what a restored store has with the grains that were approved later. On a shared store it
 * then copies other masters' changes too. Gives the function that stops that.
 */
export async function followApprovals(
  parts: ApprovalParts,
): Promise<(() => Promise<void>) | undefined> {
  const { store, config, log } = parts;
  const folder = folderOf(parts);
  const copies = (unlessMissing(() => readdirSync(folder)) ?? []).flatMap((name) => {
    try {
      return [conform(copy, decode(readFileSync(join(folder, name))))];
    } catch (error) {
      log.warn(`${join(folder, name)} is left out: ${messageOf(error)}`);
      return [];
    }
  });
  if (copies.length > 0) await store.write((db) => restoreApprovedGrains(db, copies));
  if (!config.database_url) return undefined;

  const copied = new Map(copies.map(({ id, changed }) => [id, changed]));
  async function copyChanges(): Promise<void> {
    for (const { id, changed } of await approvalTimes(store.db)) {
      const approval = changed > (copied.get(id) ?? 0) && (await readApproval(store.db, id));
      if (approval && (await writeCopy(parts, id, approval))) copied.set(id, changed);
    }
  }
  // While the store is down nothing changes, and others report that it is.
  const tryCopying = (): Promise<void> => copyChanges().catch(() => {});
  const timer = setInterval(() => void tryCopying(), COPY_MS);
  return () => {
    clearInterval(timer);
    return tryCopying();
  };
}
