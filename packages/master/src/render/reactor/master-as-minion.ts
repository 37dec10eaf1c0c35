import type { PillarMinion } from '@brine/common/pillar/compilation.ts';
import { mapping } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { masterId, onMaster, type MasterHost } from '@brine/minion/context/embed.ts';

/** A busy worker may never exit, so the grains that it holds must expire. */
const FRESH_MS = 60_000;

let held: { readonly minion: Promise<PillarMinion>; readonly at: number } | undefined;

async function describe({ config, opts, log }: MasterHost): Promise<PillarMinion> {
  const { callOnMaster } = await onMaster();
  async function collect(): Promise<Dict> {
    const loaded = {
      config,
      opts,
      raw: { data: opts, files: [], warnings: [] },
      refusals: [],
      warnings: [],
    };
    const run = { loaded, log, jid: '', progress: () => {}, withPillar: false };
    const { value } = await callOnMaster(run, {
      fun: 'grains.items',
      args: [],
      kwargs: new Dict(),
    });
    return mapping.parse(value);
  }
  let grains: Promise<Dict> | undefined;
  return { id: await masterId(config), grains: () => (grains ??= collect()) };
}

/** The master's own id and grains, which are what a reactor file sees. */
export function masterAsMinion(host: MasterHost): Promise<PillarMinion> {
  if (!held || performance.now() - held.at > FRESH_MS)
    held = { minion: describe(host), at: performance.now() };
  return held.minion;
}
