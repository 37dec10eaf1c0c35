import { KEY_STATUSES, type KeyStatus } from '@brine/common/protocol/enrolment.ts';
import { globMatcher } from '@brine/common/text/glob.ts';
import { RESULTS, type KeyAction } from './keys.ts';

/** The keys whose id matches any of some globs, with commas between them. */
export function matching<T extends { id: string }>(keys: readonly T[], globs: string): T[] {
  const tests = globs.split(',').map((glob) => globMatcher(glob.trim()));
  return keys.filter(({ id }) => tests.some((matches) => matches(id)));
}

/** The statuses of the keys that an action applies to: pending, and those that were asked for. */
export function eligible(
  action: KeyAction,
  included: Partial<Record<KeyStatus, boolean>>,
): KeyStatus[] {
  if (action === 'delete') return [...KEY_STATUSES];
  return KEY_STATUSES.filter(
    (status) => (status === 'pending' || included[status]) && status !== RESULTS[action],
  );
}
