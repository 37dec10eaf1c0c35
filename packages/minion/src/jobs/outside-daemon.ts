import { existsSync } from 'node:fs';
import { Limiter } from '@brine/common/async/limiter.ts';
import { messageOf } from '@brine/common/errors/error.ts';
import { masked, secretsIn } from '@brine/common/log/secrets.ts';
import { noteActivity } from '@brine/common/process/activity.ts';
import type { Dict } from '@brine/common/values/value.ts';
import { createGrains } from '../context/grains.ts';
import type { Context } from '../define/context.ts';
import type { GrainsReport, OwnGrains } from '../define/grains.ts';
import { dropOverflow } from '../sync/overflow.ts';
import { Minion, type JobHooks, type MinionSetup } from './minion.ts';

export interface OutsideDaemonSetup extends Pick<
  MinionSetup,
  'id' | 'loaded' | 'log' | 'program' | 'link'
> {
  /** The daemon's grains, to use until the job asks for new ones. */
  readonly held?: GrainsReport;
}

function startingFrom(held: GrainsReport | undefined, grains: OwnGrains): OwnGrains {
  const forgetting = (collect: () => Promise<Dict>) => (): Promise<Dict> => {
    held = undefined;
    return collect();
  };
  return {
    ...grains,
    current: async () => held?.grains ?? grains.current(),
    report: async () => held ?? grains.report(),
    reload: forgetting(() => grains.reload()),
    refresh: forgetting(() => grains.refresh()),
  };
}

/**
 * Runs one job outside the daemon, in a worker or in `brine-call`. A daemon that runs on this host
 * is told of new grains and pillar before the job ends, so that its next answers agree.
 */
export async function runOutsideDaemon<T>(
  setup: OutsideDaemonSetup,
  hooks: JobHooks,
  work: (context: Context) => Promise<T>,
): Promise<T> {
  const { id, loaded, log, link } = setup;
  const { config } = loaded;
  const telling = new Limiter(1);
  const warn = (error: unknown): void =>
    log.warn(`the minion may be out of date: ${messageOf(error)}`);
  const daemon = async (): Promise<typeof import('../client/daemon-service.ts') | undefined> =>
    existsSync(config.sock_dir) ? import('../client/daemon-service.ts') : undefined;

  async function announce(): Promise<void> {
    const answer = await (await daemon())?.askDaemon(config, 'refreshGrains', null);
    // With no daemon, a request for pillar carries the grains to the master.
    if (answer === undefined && link) await minion.pillar.refresh();
  }
  function onPillar(pillar: Dict): void {
    if (!link) return;
    const held = { pillar, secrets: secretsIn(pillar) };
    telling.run(async () => (await daemon())?.askDaemon(config, 'holdPillar', held)).catch(warn);
  }

  const own = createGrains({ id, loaded, log, announce: () => announce().catch(warn) });
  const minion = new Minion({
    ...setup,
    grains: startingFrom(setup.held, own),
    lasting: false,
    onPillar,
  });
  let latest: string | undefined;
  const forget = noteActivity(() => (latest === undefined ? [] : [masked(latest)]));
  function progress(text: string): void {
    latest = text;
    hooks.progress?.(text);
  }
  try {
    return await minion.run({ ...hooks, progress }, work);
  } finally {
    forget();
    dropOverflow();
    await telling.turn();
  }
}
