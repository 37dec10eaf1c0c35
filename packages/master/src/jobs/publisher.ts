import { setTimeout as wait } from 'node:timers/promises';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { BadTarget } from '@brine/common/targeting/compound.ts';
import { compileTarget } from '@brine/common/targeting/matcher.ts';
import { compareText } from '@brine/common/values/compare.ts';
import type { Publication, Published, Target, Targeted } from '../control/service.ts';
import type { Keyring } from '../keys/keyring.ts';
import type { Presence } from '../sessions/presence.ts';
import type { Store } from '../store/store.ts';
import type { Dispatcher, Terms } from './dispatcher.ts';
import { select, subsetOf } from './targets.ts';

const ARRIVAL_POLL_MS = 50;
const MAX_ARRIVAL_WAIT_MS = 3000;

/** Turns a target into minions, and a request into a job. */
export class Publisher {
  constructor(
    private readonly config: MasterConfig,
    private readonly store: Store,
    private readonly keyring: Keyring,
    private readonly presence: Presence,
    private readonly dispatcher: Dispatcher,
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
    const { keyring, presence, store } = this;
    const matcher = compileTarget(target, targetType, {
      nodegroups: this.config.nodegroups,
      delimiter,
    });
    let { matched, unjudged } = await select(store.db, matcher, keyring.acceptedIds());
    // A minion whose key was accepted a moment ago is about to give its data.
    const patience = performance.now() + MAX_ARRIVAL_WAIT_MS;
    while (unjudged.some((id) => presence.isArriving(id)) && performance.now() < patience) {
      await wait(ARRIVAL_POLL_MS);
      const later = await select(store.db, matcher, unjudged);
      [matched, unjudged] = [[...matched, ...later.matched], later.unjudged];
    }
    const listed = targetType === 'list' ? [...matcher.listed] : [];
    const missing = listed.filter((id) => !keyring.accepted(id));
    return { minions: matched.sort(compareText), missing, unjudged };
  }

  /** The job is on disk when this resolves. It has no jid when nothing matched. */
  async publish(request: Publication, alongside?: Terms['alongside']): Promise<Published> {
    const targeted = await this.resolve(request);
    const { subset, calls, target, targetType, user } = request;
    const isReady = (id: string): boolean => this.presence.ready(id) !== undefined;
    const minions = subset ? subsetOf(targeted.minions, subset, isReady) : targeted.minions;
    if (minions.length === 0) return { ...targeted, jid: null, unreached: [] };
    const sent = await this.dispatcher.dispatch({ calls, target, targetType, user }, minions, {
      withinMs: request.deliverWithinMs ?? request.timeoutMs,
      awaitOffline: request.deliverWithinMs !== undefined,
      missing: targeted.missing,
      alongside,
    });
    return { ...targeted, minions, ...sent };
  }
}
