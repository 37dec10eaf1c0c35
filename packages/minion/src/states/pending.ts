import { BrineError, failureOf } from '@brine/common/errors/error.ts';
import { Dict } from '@brine/common/values/value.ts';
import { change, type Applied, type Plan } from '../define/define-state.ts';

/**
 * The plan, if the host can be read. An earlier state may yet provide the program or server that
 * is missing, so a dry run says `would` and why it cannot tell, and only a real run fails.
 */
export async function planOrPend(would: string, plan: () => Promise<Plan>): Promise<Plan> {
  try {
    return await plan();
  } catch (error) {
    if (!(error instanceof BrineError)) throw error;
    const comments = { would: `${would}\nThis cannot be checked yet: ${error.message}`, did: '' };
    return change(new Dict(), comments, () => Promise.reject(error));
  }
}

export interface Comments {
  readonly would: string;
  readonly did: string;
  /** The first line of the comment when the action fails. The error follows it. */
  readonly failure: string;
}

/** A change that a dry run does not show in `changes`. The action may give a fuller comment. */
export function attempt(
  changes: Dict,
  comments: Comments,
  act: () => Promise<string | void>,
): Plan {
  return change(new Dict(), comments, async (): Promise<Applied> => {
    const work = act();
    const fault = await failureOf(work);
    if (fault !== undefined) return { result: false, comment: `${comments.failure}\n${fault}` };
    return { changes, comment: (await work) ?? undefined };
  });
}
