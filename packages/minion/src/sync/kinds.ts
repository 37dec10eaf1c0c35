import { str } from '@brine/common/values/repr.ts';
import { dict, Dict } from '@brine/common/values/value.ts';
import { invoke } from '../define/call.ts';
import type { Context } from '../define/context.ts';
import { grainFaults } from '../define/grain-faults.ts';
import { KINDS, type Kind } from './installed.ts';
import { syncExtensions } from './sync.ts';

/** Only a minion that does a master's work has a use for these, which may hold secrets. */
const MASTERS_KINDS: readonly Kind[] = ['pillar', 'tops'];

export function kindsOf({ config }: Context): Kind[] {
  return KINDS.filter((kind) => !MASTERS_KINDS.includes(kind) || config.file_client === 'local');
}

/** `_tops` help to choose the environments of the other kinds, so theirs is fixed. They are synced at each use. */
export const topsEnvironment = ({ config, onMaster }: Context): string =>
  (onMaster ? null : config.saltenv) ?? 'base';

const chosenByTop = (context: Context): Kind[] =>
  kindsOf(context).filter((kind) => kind !== 'tops');

/** The environments that the top file gives this minion; undefined if it cannot be read. */
export async function environmentsToSync(context: Context): Promise<string[] | undefined> {
  const { tree, saltenv } = context;
  const all = await tree.environments();
  // The top file is rendered only if needed: it costs time, and may need the grains being synced.
  if (all.every((name) => name === saltenv)) return [saltenv];
  const folders = all.flatMap((name) =>
    chosenByTop(context).map((kind) => [name, `_${kind}/`] as const),
  );
  const used = await Promise.all(
    folders.map(async ([name, folder]) =>
      (await tree.list(name, folder)).files.some((file) => file.startsWith(folder)),
    ),
  );
  if (!used.includes(true)) return [saltenv];
  // This sync may bring the mended module.
  const force = grainFaults(await context.grains.current()).length > 0;
  const { value, retcode } = await invoke(context, 'state.show_top', [], dict({ force }));
  if (retcode !== 0 || !(value instanceof Dict)) return undefined;
  return value.size > 0 ? Array.from(value.keys(), str) : [saltenv];
}

/** Makes the job, and with `refresh` the grains and pillar, follow the kinds that have changed. */
export async function followSync(
  { config, extensions, grains, pillar }: Context,
  changed: readonly Kind[],
  refresh: boolean,
): Promise<void> {
  if (changed.length > 0) await extensions.reload();
  if (!refresh) return;
  if (changed.includes('grains')) await grains.refresh();
  const inPillar = (kind: Kind): boolean =>
    kind === 'grains' || (config.file_client === 'local' && ['modules', 'pillar'].includes(kind));
  if (changed.some(inPillar)) {
    // The compile logs its faults, and whatever uses the pillar next reports them.
    await pillar.refresh().catch(() => {});
  }
}

/** What a state run does first. */
export async function syncBeforeRun(context: Context, saltenv: string | undefined): Promise<void> {
  const saltenvs = saltenv === undefined ? await environmentsToSync(context) : [saltenv];
  // The run itself will say what is wrong with the top file.
  if (!saltenvs) return;
  const changed: Kind[] = [];
  for (const kind of chosenByTop(context)) {
    const synced = await syncExtensions(context, kind, saltenvs, { mayOverflow: true });
    if (synced.changed) changed.push(kind);
  }
  await followSync(context, changed, true);
}
