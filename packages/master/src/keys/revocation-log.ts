import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { BrineError, messageOf, unlessMissing } from '@brine/common/errors/error.ts';
import { SourceError } from '@brine/common/errors/source-error.ts';
import { syncFolder } from '@brine/common/files/atomic-write.ts';
import type { Log } from '@brine/common/log/log.ts';
import { deleteKey, forgetMinion, conflictingKeys, putKey } from '../store/keys.ts';
import type { Database, Revocation } from '../store/schema.ts';
import { addRevocation, noteOrigin, revocationsSince } from './revocations.ts';

const entry = z.object({
  uuid: z.uuid(),
  id: z.string(),
  signing_key: z.string(),
  curve_key: z.string(),
  action: z.enum(['delete', 'reject']),
});

export const revocationsFolder = ({ data_dir }: MasterConfig): string => `${data_dir}-revocations`;

/** Does again what a restore undid. True if that took an accepted key away. */
async function redo(db: Database, revocation: Revocation): Promise<boolean> {
  const { id, signing_key, curve_key, action } = revocation;
  const near = await conflictingKeys(db, revocation);
  const key = near.find((one) => one.id === id && one.signing_key === signing_key);
  if (key?.status === 'accepted') await forgetMinion(db, id);
  if (key) await deleteKey(db, key);
  // Without its rejection, `auto_accept` would let the key back in.
  if (action === 'reject' && near.every((one) => one === key))
    await putKey(db, { id, kind: key?.kind ?? 'brine', signing_key, curve_key }, 'rejected');
  await addRevocation(db, revocation);
  return key?.status === 'accepted';
}

/**
 * A copy of the store's revocations, one JSON object a line. It lies outside the folder that a restore
 * replaces, so an entry that the store lacks is one that a restore undid.
 */
export class RevocationLog {
  readonly path: string;

  constructor(private readonly config: MasterConfig) {
    this.path = join(revocationsFolder(config), 'keys.jsonl');
  }

  #read(): Revocation[] {
    const lines = unlessMissing(() => readFileSync(this.path, 'utf8'))?.split('\n') ?? [];
    return lines.flatMap((written, i) => {
      const line = written.trim();
      // A write that a crash cut short is made again from the store.
      if (line === '' || !line.endsWith('}')) return [];
      try {
        return [entry.parse(JSON.parse(line))];
      } catch {
        throw new SourceError(
          'this record of a revoked key is damaged; mend it or remove the line',
          { file: this.path, line: i + 1 },
        );
      }
    });
  }

  /** Appends the revocations that the file lacks. An empty file shows that there are none. */
  record(revocations: readonly Revocation[]): void {
    if (revocations.length === 0 && existsSync(this.path)) return;
    const known = new Set(this.#read().map(({ uuid }) => uuid));
    const lines = revocations
      .filter(({ uuid }) => !known.has(uuid))
      .map((one) => `\n${JSON.stringify(one)}`);
    try {
      mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
      appendFileSync(this.path, lines.join(''), { mode: 0o600, flush: true });
      syncFolder(dirname(this.path));
    } catch (error) {
      throw new BrineError(
        `cannot write ${this.path}, so a restored backup would not know of deleted keys: ${messageOf(error)}`,
      );
    }
  }

  /** Repeats the revocations that a restore undid. Returns the ids that lose an accepted key. */
  async replay(db: Database, log: Log): Promise<string[]> {
    const origin = await noteOrigin(db, this.config);
    if (origin === 'unknown' && !existsSync(this.path)) {
      log.warn(
        `the store is from an earlier release, and this host has no record of deleted keys. After an upgrade that is as it should be. If the store is a restored backup, it may accept keys that were deleted since: copy ${dirname(this.path)} from the old master and restart, or check 'brine-key -L'`,
      );
    }
    if (origin === 'copy' && !existsSync(this.path)) {
      throw new BrineError(
        `the store is a restored copy, and may accept keys that were deleted since. Copy the folder ${dirname(this.path)} from the old master. If it is lost, check 'brine-key -L', delete such keys, make an empty keys.jsonl there, and run 'brine-run pillar.approve' for each minion that has lost a role since`,
      );
    }
    const stored = new Set((await revocationsSince(db, -1)).map(({ uuid }) => uuid));
    const ids: string[] = [];
    for (const revocation of this.#read()) {
      if (stored.has(revocation.uuid)) continue;
      stored.add(revocation.uuid);
      if (await redo(db, revocation)) ids.push(revocation.id);
    }
    return ids;
  }
}
