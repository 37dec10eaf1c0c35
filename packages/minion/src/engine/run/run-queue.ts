import { join } from 'node:path';
import { tryLock, type Release } from '@brine/common/files/lock.ts';
import type { Context } from '../../define/context.ts';
import { asOnlyRun, Busy } from './run-lock.ts';

/** Each waiting run holds one of the queue's locks, so a run that dies leaves its place. */
async function takePlace({ config }: Context, places: number): Promise<Release | undefined> {
  for (let place = 1; place <= places; place += 1) {
    const release = await tryLock(join(config.cachedir, `state.queue.${place}`));
    if (release) return release;
  }
  return undefined;
}

/** Waits for its turn as the host's state run, unless `limit` runs are under way or waiting. */
export async function inBoundedQueue<T>(
  context: Context,
  fun: string,
  limit: number,
  work: () => Promise<T>,
): Promise<T> {
  let leave: Release | undefined;
  try {
    return await asOnlyRun(context, fun, 'refuse', work);
  } catch (error) {
    if (error instanceof Busy) leave = await takePlace(context, limit - 1);
    if (!leave) throw error;
  }
  const leaveOnce = (): void => {
    leave?.();
    leave = undefined;
  };
  return asOnlyRun(context, fun, 'wait', () => {
    leaveOnce();
    return work();
  }).finally(leaveOnce);
}
