import { BrineError, failureOf } from '@brine/common/errors/error.ts';
import { which } from '@brine/common/process/which.ts';
import { Dict } from '@brine/common/values/value.ts';
import { change, type Change, type Plan } from '../../define/define-state.ts';
import { findUser } from '../../host/accounts/lookup.ts';

export const sentences = (parts: readonly string[]): string =>
  parts.join('. ') + (parts.length > 1 ? '.' : '');

/** What a state has done so far. It is reported even if a later step fails. */
export interface Steps {
  readonly changes: Dict;
  readonly done: string[];
  /** Takes the place of `done` as the comment. */
  summary?: string;
}

export function planSteps(
  predicted: Dict,
  would: string,
  work: (steps: Steps) => Promise<void>,
): Change {
  return change(predicted, { would, did: '' }, async () => {
    const steps: Steps = { changes: new Dict(), done: [] };
    const fault = await failureOf(work(steps));
    const { changes, done, summary } = steps;
    if (fault === undefined) return { changes, comment: summary ?? sentences(done) };
    const made = done.length > 0 ? `\n\nChanges already made: ${sentences(done)}` : '';
    return { result: false, changes, comment: fault + made };
  });
}

/** Awaits `work`, and puts `lead` before the message if it fails. */
export async function explained<T>(lead: string, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    throw error instanceof BrineError ? new BrineError(lead + error.message) : error;
  }
}

/** If git or the user is missing, a plan that is pending in a dry run and fails in a real one. */
export async function planIfUnready(user: string | undefined): Promise<Plan | undefined> {
  const lacksUser = user !== undefined && !(await findUser(user));
  if (!lacksUser && which('git')) return undefined;
  const fault = lacksUser ? `User '${user}' is not available` : 'git is not installed';
  return planSteps(new Dict(), `${fault}, unless an earlier state provides it`, async () => {
    throw new BrineError(fault);
  });
}
