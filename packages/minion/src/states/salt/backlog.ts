import { str } from '@brine/common/values/repr.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import type { StateContext } from '../../define/define-state.ts';
import type { Fleet } from '../../define/fleet.ts';

/** The events whose tag matches `glob`, each known by its field `key`. */
export interface Topic {
  readonly glob: string;
  readonly key: string;
}

/** The ids that an event names: in its own field, or in that of a minion's payload. */
function idsIn(data: Dict, key: string): string[] {
  const payload = data.get('data');
  const named: Value = data.get(key) ?? (payload instanceof Dict ? payload.get(key) : null) ?? [];
  return [named].flat().map(str);
}

class Subscription {
  /** The ids from events since the last step began, which no wait has consumed yet. */
  readonly heard = new Set<string>();
  readonly waits = new Set<(id: string) => void>();
  readonly ready: ReturnType<Fleet['listen']>;

  constructor(fleet: Fleet, { glob, key }: Topic) {
    this.ready = fleet.listen(glob, (data) => {
      for (const id of idsIn(data, key)) {
        this.heard.add(id);
        for (const wait of this.waits) wait(id);
      }
    });
  }
}

/**
 * What a run's `wait_for_event` steps wait for is often caused by the step before, and may come
 * before that step has ended. So it is collected from the start of each step that sets off work.
 */
class Backlog {
  readonly #subscriptions = new Map<string, Subscription>();

  constructor(private readonly topics: readonly Topic[]) {}

  subscription(fleet: Fleet, topic: Topic): Subscription {
    const name = JSON.stringify([topic.glob, topic.key]);
    const known = this.#subscriptions.get(name);
    if (known) return known;
    const subscription = new Subscription(fleet, topic);
    this.#subscriptions.set(name, subscription);
    // The next step tries anew, as the master may be back by then.
    subscription.ready.then(({ lost }) => lost).catch(() => this.#subscriptions.delete(name));
    return subscription;
  }

  /** Discards earlier events, which cannot have been caused by the step that now begins. */
  async restart(fleet: Fleet): Promise<void> {
    await Promise.allSettled(this.topics.map((topic) => this.subscription(fleet, topic).ready));
    for (const { heard } of this.#subscriptions.values()) heard.clear();
  }
}

function topicsIn(declarations: readonly Dict[]): Topic[] {
  return declarations
    .filter((state) => state.get('state') === 'salt' && state.get('fun') === 'wait_for_event')
    .map((state) => ({
      glob: str(state.get('name') ?? ''),
      key: str(state.get('event_id') ?? 'id'),
    }));
}

export function backlogOf({ shared, declarations }: StateContext): Backlog {
  const known = shared.get(Backlog);
  if (known instanceof Backlog) return known;
  const backlog = new Backlog(topicsIn(declarations));
  shared.set(Backlog, backlog);
  return backlog;
}
