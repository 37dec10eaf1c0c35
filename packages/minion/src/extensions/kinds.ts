import { str } from '@brine/common/values/repr.ts';
import { Dict } from '@brine/common/values/value.ts';
import { invoke } from '../api/call.ts';
import type { Context } from '../api/context.ts';
import { syncExtensions } from './sync.ts';

/** The `_KIND` folders that Brine loads modules from. */
export const KINDS: readonly string[] = ['grains'];

/** The environments that the top file gives this minion; undefined if it cannot be read. */
export async function environmentsToSync(context: Context): Promise<string[] | undefined> {
  const { tree, saltenv } = context;
  const all = await tree.environments();
  const listings = await Promise.all(all.map((name) => tree.list(name)));
  const matters = listings.some(({ folders }) =>
    KINDS.some((kind) => folders.includes(`_${kind}`)),
  );
  // The top file is rendered only if need be: it costs time, and may need the very grains to come.
  if (!matters || all.every((name) => name === saltenv)) return [saltenv];
  const { value, retcode } = await invoke(context, 'state.show_top');
  if (retcode !== 0 || !(value instanceof Dict)) return undefined;
  return value.size > 0 ? Array.from(value.keys(), str) : [saltenv];
}

/** What a state run does first. If any module changed, the grains and all that uses them follow. */
export async function syncBeforeRun(context: Context, saltenv: string | undefined): Promise<void> {
  const saltenvs = saltenv === undefined ? await environmentsToSync(context) : [saltenv];
  // The run itself will say what is wrong with the top file.
  if (!saltenvs) return;
  let changed = false;
  for (const kind of KINDS) {
    if ((await syncExtensions(context, kind, saltenvs)).changed) changed = true;
  }
  if (changed) await context.grains.refresh();
}
