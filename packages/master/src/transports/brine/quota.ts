import { MAX_MESSAGE_BYTES, REQUEST_WINDOW } from '@brine/common/protocol/limits.ts';
import { Malformed } from '@brine/common/protocol/scan.ts';
import { TimeShare } from '@brine/common/async/time-share.ts';

const MAX_HELD_BYTES = 3 * MAX_MESSAGE_BYTES;
/** What it costs to keep a message, however short. */
const OVERHEAD_BYTES = 4096;
const MAX_UNDER_WAY = 4 * REQUEST_WINDOW;

interface Waiting {
  readonly bytes: number;
  handle(): Promise<void> | void;
}

/**
 * The time and memory that one minion, with all its sessions, may take of the master. Past its
 * time, its messages wait unread. Past its memory, they are refused.
 */
export class Quota {
  /** Its messages that the master holds, in either direction. */
  heldBytes = 0;
  readonly #waiting: Waiting[] = [];
  #underWay = 0;
  readonly #time = new TimeShare();
  #resting = false;

  check(): void {
    if (this.heldBytes <= MAX_HELD_BYTES) return;
    throw new Malformed(`over the limit of ${MAX_HELD_BYTES} bytes of messages for one minion`);
  }

  /** Runs `handle`, which must not fail, when the message's turn comes. */
  submit(message: Uint8Array, handle: Waiting['handle']): void {
    const bytes = message.length + OVERHEAD_BYTES;
    this.heldBytes += bytes;
    this.#waiting.push({ bytes, handle });
    this.#proceed();
  }

  #proceed(): void {
    while (!this.#resting && this.#underWay < MAX_UNDER_WAY) {
      const next = this.#waiting.shift();
      if (!next) return;
      const began = performance.now();
      this.#underWay += 1;
      void Promise.resolve(next.handle()).finally(() => {
        this.heldBytes -= next.bytes;
        this.#underWay -= 1;
        this.#proceed();
      });
      this.#charge(began);
    }
  }

  #charge(began: number): void {
    this.#time.charge(began);
    const { restMs } = this.#time;
    if (restMs <= 0) return;
    this.#resting = true;
    setTimeout(() => {
      this.#resting = false;
      this.#proceed();
    }, restMs);
  }
}
