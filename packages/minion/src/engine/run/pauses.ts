import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as wait } from 'node:timers/promises';
import * as z from 'zod';
import { fields } from '@brine/common/values/schemas.ts';
import type { Context } from '../../define/context.ts';
import { StoredMapping } from '../../host/stored-mapping.ts';

const POLL_MS = 200;
/** In place of a state's ID: whichever state comes next. */
export const ANY_STATE = '__all__';

const instruction = fields(
  z.object({ duration: z.int().optional(), kill: z.boolean().optional() }),
);

export const pauseFolder = ({ config }: Context): string => join(config.cachedir, 'state_pause');

/** By state ID, what `state.pause` and `state.soft_kill` have asked of a job. */
export const pausesOf = (context: Context, jid: string): StoredMapping =>
  new StoredMapping(join(pauseFolder(context), jid));

/** A state run's side of `state.pause` and `state.soft_kill`. */
export class Pauses {
  /** Whether the run is to start no more states. */
  killed = false;
  readonly #stored: StoredMapping;

  constructor(private readonly context: Context) {
    this.#stored = pausesOf(context, context.jid);
  }

  /** Whether `waitBefore` may have anything to do. */
  get areAsked(): boolean {
    return !this.killed && this.context.jid !== '' && existsSync(this.#stored.path);
  }

  /** Returns when the state with this ID may start, or the run is killed or interrupted. */
  async waitBefore(id: string): Promise<void> {
    const { log, jid, signal } = this.context;
    const began = performance.now();
    for (let announced = false; !signal?.aborted; announced = true) {
      const all = this.#stored.read();
      const due = [id, ANY_STATE]
        .filter((key) => all.has(key))
        .map((key) => ({ key, ...instruction.parse(all.get(key)) }));
      this.killed ||= due.some(({ kill }) => kill);
      if (this.killed || due.length === 0) return;
      const seconds = (performance.now() - began) / 1000;
      const over = due.find(({ duration = Infinity }) => seconds >= duration);
      if (!announced) {
        const message = `paused before ${id}; to go on, run state.resume ${jid}`;
        log.info(message);
        this.context.progress(message);
      }
      if (over) await this.#stored.update((now) => now.delete(over.key));
      else await wait(POLL_MS);
    }
  }
}
