import { setTimeout as wait } from 'node:timers/promises';
import { messageOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import type { Return } from '@brine/common/protocol/job.ts';
import type { ShutdownHooks } from '../define/context.ts';
import { currentBoot } from '../host/boot.ts';
import type { Journal } from '../journal/journal.ts';
import { jidOf } from '../journal/own-run.ts';

/** A return that the master has not stored by then is sent after the boot. An idle worker lives longer. */
const DELIVERY_MS = 10_000;
const POLL_MS = 50;

/** One job's wish to take its host down. */
export class Shutdown implements ShutdownHooks {
  /** For the job's return. */
  reboot: Return['reboot'];
  #command: (() => Promise<unknown>) | undefined;

  afterReturn(command: () => Promise<unknown>): void {
    this.#command = command;
  }

  expectReboot(inMs: number): void {
    this.reboot = { boot: currentBoot(), inMs };
  }

  /** Runs the command, if there is one, once the master has stored the job's return. Never rejects. */
  async carryOut(journal: Journal, log: Log, ticket: string): Promise<void> {
    if (!this.#command) return;
    try {
      const deadline = performance.now() + DELIVERY_MS;
      while (journal.unfinished().includes(ticket) && performance.now() < deadline)
        await wait(POLL_MS);
      await this.#command();
    } catch (error) {
      log.error(`job ${jidOf(ticket)} could not take the host down: ${messageOf(error)}`);
    }
  }
}
