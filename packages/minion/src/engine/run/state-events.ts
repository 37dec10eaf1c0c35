import { messageOf } from '@brine/common/errors/error.ts';
import { masked } from '@brine/common/log/secrets.ts';
import { MAX_TAG_LENGTH, NOT_IN_TAG } from '@brine/common/protocol/events.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict, dict, truthy } from '@brine/common/values/value.ts';
import { fireEvent, writtenTag } from '../../client/fire-event.ts';
import type { Context } from '../../define/context.ts';
import type { LowState } from '../compile/low.ts';
import { maskedRun } from '../mask.ts';

/** A state's name may be a whole script. */
const asTag = (text: string): string => text.split(NOT_IN_TAG).join(' ').slice(0, MAX_TAG_LENGTH);

const asksForEvent = ({ args }: LowState): boolean => truthy(args.get('fire_event') ?? null);

/** That is how a result of `brine-call` reaches a master. */
export const sendsEventToMaster = (state: LowState, { master, config }: Context): boolean =>
  master !== undefined && (config.state_events || asksForEvent(state));

/** Fires the events of one run's states. A failure to is a warning in the state's result. */
export class StateEvents {
  /** Given up at the first failure, or each state would wait for a master that is away. */
  #showsProgress: boolean;

  constructor(private readonly context: Context) {
    this.#showsProgress = context.config.state_events;
  }

  isDue(state: LowState): boolean {
    return this.#showsProgress || asksForEvent(state);
  }

  /** `len` counts the run's states. */
  async fire(state: LowState, result: Dict, len: number): Promise<void> {
    const { id, jid, onMaster: { fleet } = {} } = this.context;
    const asked = state.args.get('fire_event') ?? null;
    const data = maskedRun(dict({ ret: result, len: truthy(asked) ? undefined : len }));
    // As in Salt, an orchestration's results are the event's own fields.
    const event = fleet && data instanceof Dict ? data : dict({ data, jid });
    try {
      const tag = truthy(asked)
        ? `salt/state_result/${jid}/${id}/${asked === true ? masked(state.name) : writtenTag(str(asked))}`
        : `salt/job/${jid}/prog/${id}/${str(result.get('__run_num__') ?? 0)}`;
      await fireEvent(this.context, asTag(tag), event);
    } catch (error) {
      const rest = this.#showsProgress ? ', and state_events is off for the rest of the run' : '';
      const warning = `The state's event was not fired${rest}: ${messageOf(error)}`;
      result.set('warnings', [result.get('warnings') ?? [], warning].flat());
      this.#showsProgress = false;
    }
  }
}
