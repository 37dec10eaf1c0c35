import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import type { Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { request } from '../../extensions/python/request.ts';

const added = z.array(z.union([z.int(), z.string()]));
const events = z.array(z.tuple([z.int(), z.int(), z.string()]));

/** One queue of the kernel's inotify. All of a daemon's queues are held by one Python process. */
export class InotifyInstance {
  readonly #key = randomUUID();

  constructor(private readonly context: Context) {}

  async #call(name: string, ...args: Value[]): Promise<Value> {
    const python = await this.context.extensions.python();
    return request({ python, host: this.context }, 'inotify', name, this.#key, ...args);
  }

  async start(): Promise<void> {
    await this.#call('start');
  }

  /** For each path and mask: the number of its watch, or an error's code. */
  async add(watches: [string, number][]): Promise<(number | string)[]> {
    return added.parse(await this.#call('add', watches));
  }

  async remove(watches: number[]): Promise<void> {
    if (watches.length > 0) await this.#call('remove', watches);
  }

  async read(): Promise<[watch: number, mask: number, name: string][]> {
    return events.parse(await this.#call('read'));
  }

  async stop(): Promise<void> {
    await this.#call('stop');
  }
}
