import { failureOf } from '@brine/common/errors/error.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import { change, unchanged, type Plan } from '../../define/define-state.ts';
import type { EntryStatus, Fstab } from '../../host/mounts/fstab.ts';

/** One half of a mount state: what is mounted now, or what fstab says. */
export interface Step {
  readonly did: string;
  /** What a dry run says. That of the first step with work to do is the whole comment. */
  readonly would?: string;
  /** Gives its changes. Absent when there is nothing to do. */
  readonly act?: () => Promise<Iterable<readonly [Value, Value]>>;
}

/** A step that fails stops the next, so fstab never gains what could not be mounted. */
export function inSteps(...given: (Step | false)[]): Plan {
  const steps = given.filter((step) => step !== false);
  const did = steps.map((step) => step.did).join('. ');
  const first = steps.find((step) => step.act);
  if (!first) return unchanged(did, steps.map((step) => step.would ?? step.did).join('. '));
  return change(new Dict(), { would: first.would ?? did, did }, async () => {
    const changes = new Dict();
    for (const { act } of steps) {
      const record = async (): Promise<void> => {
        for (const [key, value] of (await act?.()) ?? []) changes.set(key, value);
      };
      const fault = await failureOf(record());
      if (fault) return { result: false, changes, comment: fault };
    }
    return { changes };
  });
}

export const saving = (file: Fstab, persist: string) => async (): Promise<Dict> => {
  await file.save();
  return dict({ persist });
};

export function entryStep(
  file: Fstab,
  status: Exclude<EntryStatus, 'present'>,
  would: string,
): Step {
  return status === 'new'
    ? { would, did: 'Added new entry to the fstab.', act: saving(file, 'new') }
    : { would, did: 'Updated the entry in the fstab.', act: saving(file, 'update') };
}
