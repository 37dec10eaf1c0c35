import { BrineError } from '@brine/common/errors/error.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { Outcome } from '../define/define-function.ts';
import { loadSelection, type Selection } from './compile/load.ts';
import { selectFromTop, type SelectOptions } from './compile/top.ts';
import { applyHigh, refusal, STATE_FAILED, type Request } from './request.ts';

/** Does `work` with what the top files give this minion, unless one of them is broken. */
export async function withTop(
  context: Context,
  work: (selection: Selection) => Promise<Value | Outcome>,
  options?: SelectOptions,
): Promise<Value | Outcome> {
  let selection: Selection;
  try {
    selection = await selectFromTop(context, options);
  } catch (error) {
    if (!(error instanceof BrineError)) throw error;
    return refusal([{ message: `Unable to render top file: ${error.message}` }]);
  }
  return work(selection);
}

function noStates(comment: string): Outcome {
  const result = dict({
    result: false,
    comment,
    name: 'No States',
    changes: new Dict(),
    __run_num__: 0,
  });
  return new Outcome(dict({ 'no_|-states_|-states_|-None': result }), STATE_FAILED);
}

export interface HighstateLimits {
  readonly exclude?: Value[];
  readonly whitelist?: Value[];
}

export function applyTop(
  context: Context,
  request: Request & HighstateLimits,
): Promise<Value | Outcome> {
  const { exclude, whitelist } = request;
  const listed = (sls: string): boolean => !whitelist?.length || whitelist.includes(sls);
  return withTop(context, async (selection) => {
    if (selection.size === 0) {
      return noStates(
        'No Top file or master_tops data matches found. Please see master log for details.',
      );
    }
    const chosen = new Map(Array.from(selection, ([env, names]) => [env, names.filter(listed)]));
    const high = await loadSelection(context, chosen);
    if (high.problems.length === 0 && high.declarations.length === 0) {
      return noStates('No states found for this minion');
    }
    return applyHigh(context, request, high, { exclude });
  });
}
