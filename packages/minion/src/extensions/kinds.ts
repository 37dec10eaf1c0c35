import type { Context } from '../api/context.ts';
import { syncExtensions } from './sync.ts';

/** The `_KIND` folders that Brine loads modules from. */
export const KINDS: readonly string[] = ['grains'];

/** What a highstate does first. Gives true if modules changed; the grains have then followed. */
export async function syncForHighstate(
  context: Context,
  saltenvs: readonly string[],
): Promise<boolean> {
  let changed = false;
  for (const kind of KINDS) {
    if ((await syncExtensions(context, kind, saltenvs)).changed) changed = true;
  }
  if (changed) await context.grains.refresh();
  return changed;
}
