// A delivery has a `reboot_from` from the return that announces a reboot, until the minion has booted.
import { sql } from 'kysely';
import type { ReturnOf } from './jobs.ts';
import type { Database } from './schema.ts';

/** Marks those of these returns after which the host reboots. */
export async function noteReboots(db: Database, returns: readonly ReturnOf[]): Promise<void> {
  for (const { jid, minion, reboot } of returns) {
    if (!reboot) continue;
    await db
      .updateTable('deliveries')
      .set({ reboot_from: reboot.boot, reboot_due: Date.now() + reboot.inMs })
      .where('jid', '=', jid)
      .where('minion', '=', minion)
      .execute();
  }
}

/** Ends every wait for a minion to leave some other boot than `boot`. */
export async function noteBoot(db: Database, minion: string, boot: string): Promise<void> {
  await sql`
    update deliveries set reboot_from = null
    where minion = ${minion} and reboot_from is not null and reboot_from <> ${boot}
  `.execute(db);
}
