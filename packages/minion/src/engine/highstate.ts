import { BrineError } from '@brine/common/errors/error.ts';
import { Dict, dict, truthy, type Value } from '@brine/common/values/value.ts';
import { invoke } from '../api/call.ts';
import type { Context } from '../api/context.ts';
import { Outcome } from '../api/define-function.ts';
import { loadSelection, type Selection } from './compile/load.ts';
import { selectFromTop } from './compile/top.ts';
import { applyHigh, refusal, STATE_FAILED, type Request } from './request.ts';

/** Brings the tree's extensions to this host, so that the top file and pillar see its grains. */
export async function syncExtensions(context: Context, { saltenv }: Request): Promise<void> {
  if (!(await context.functions.get('saltutil.sync_all'))) return;
  const sync = (from?: string): Promise<Outcome> =>
    invoke(context, 'saltutil.sync_all', [], dict({ saltenv: from, refresh: false }));
  // The top file says where to sync from, yet may itself need those grains. The run reports a fault.
  const { value } = await sync(saltenv).catch(() => sync(saltenv ?? context.saltenv));
  if (value instanceof Dict && truthy(value.get('grains') ?? null)) await context.grains.refresh();
}

/** Does `work` with what the top files give this minion, unless one of them is broken. */
export async function withTop(
  context: Context,
  work: (selection: Selection) => Promise<Value | Outcome>,
): Promise<Value | Outcome> {
  let selection: Selection;
  try {
    selection = await selectFromTop(context);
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
