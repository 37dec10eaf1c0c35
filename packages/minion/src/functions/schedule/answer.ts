import { BrineError } from '@brine/common/errors/error.ts';
import { dict, type Dict, type Value } from '@brine/common/values/value.ts';

export const answer = (comment: Value, changes?: Dict, result = true): Dict =>
  dict({ result, comment, changes });

/** The `schedule` functions report an error in their return value, as `result: False`. */
export async function orRefusal(work: () => Promise<Dict>, changes?: Dict): Promise<Dict> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof BrineError) return answer(error.message, changes, false);
    throw error;
  }
}
