import { setTimeout as wait } from 'node:timers/promises';
import { BadTarget } from '@brine/common/targeting/compound.ts';
import { compileTarget } from '@brine/common/targeting/matcher.ts';
import { compareText } from '@brine/common/values/compare.ts';
import type { Publication, Published, Target, Targeted } from '../control/service.ts';
import { RecentVerdicts, select, subsetOf } from '../minions/targets.ts';
import type { MasterParts } from '../parts.ts';
import type { DispatchOptions } from './dispatcher.ts';

const ARRIVAL_POLL_MS = 50;
const MAX_ARRIVAL_WAIT_MS = 3000;

/** Turns a target into minions, and a request into a job. */
export class Publisher {
  readonly #verdicts = new RecentVerdicts();

  constructor(
    private readonly parts: Pick<
      MasterParts,
      'config' | 'store' | 'cluster' | 'keyring' | 'presence' | 'dispatcher'
    >,
  ) {}

  async resolve(target: Target): Promise<Targeted> {
    try {
      return await this.#match(target);
    } catch (error) {
      if (!(error instanceof BadTarget)) throw error;
      return { minions: [], missing: [], unjudged: [], fault: error.message };
    }
  }

  async #match({ target, targetType, delimiter }: Target): Promise<Targeted> {
    const { config, keyring, presence, store } = this.parts;
    const matcher = compileTarget(target, targetType, {
      nodegroups: config.nodegroups,
      delimiter,
    });
    const key = JSON.stringify([target, targetType, delimiter]);
    const verdicts = matcher.needs.size > 0 ? this.#verdicts.of(key) : undefined;
    let { matched, unjudged } = await select(store.db, matcher, keyring.acceptedIds(), verdicts);
    // A minion whose key was accepted a moment ago is about to give its data.
    const deadline = performance.now() + MAX_ARRIVAL_WAIT_MS;
    while (unjudged.some((id) => presence.isArriving(id)) && performance.now() < deadline) {
      await wait(ARRIVAL_POLL_MS);
      const later = await select(store.db, matcher, unjudged);
      [matched, unjudged] = [[...matched, ...later.matched], later.unjudged];
    }
    const listed = targetType === 'list' ? [...matcher.listed] : [];
    const missing = listed.filter((id) => !keyring.accepted(id));
    return { minions: matched.sort(compareText), missing, unjudged };
  }

  async #subset(ids: string[], count: number): Promise<string[]> {
    const { store, cluster, presence } = this.parts;
    const elsewhere = await cluster.elsewhere(store.db, ids);
    return subsetOf(ids, count, (id) => elsewhere.has(id) || presence.ready(id) !== undefined);
  }

  /** The job is on disk when this resolves. It has no jid when nothing matched. */
  async publish(
    request: Publication,
    inSameTransaction?: DispatchOptions['inSameTransaction'],
  ): Promise<Published> {
    const targeted = await this.resolve(request);
    const { subset, calls, target, targetType, user, secrets } = request;
    const minions = subset ? await this.#subset(targeted.minions, subset) : targeted.minions;
    if (minions.length === 0) return { ...targeted, jid: null, unreached: [] };
    const sent = await this.parts.dispatcher.dispatch(
      { calls, target, targetType, user, secrets },
      minions,
      {
        withinMs: request.deliverWithinMs ?? request.timeoutMs,
        awaitOffline: request.deliverWithinMs !== undefined,
        missing: targeted.missing,
        inSameTransaction,
      },
    );
    return { ...targeted, minions, ...sent };
  }
}
