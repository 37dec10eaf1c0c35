import { BrineError } from '@brine/common/errors/error.ts';
import { equals } from '@brine/common/values/compare.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import type { RepositoryOptions } from './repositories.ts';

/** What `enabled` or `disabled` asks of a repository, if either is given. */
export function wantsEnabled({ enabled, disabled }: RepositoryOptions): boolean | undefined {
  if (disabled === undefined) return enabled;
  if (enabled === undefined) return !disabled;
  throw new BrineError('Only one of enabled/disabled is allowed');
}

/** The old and new value of each of a repository's settings that `after` changes. */
export function settingChanges(before: Dict, after: Dict): Dict {
  const changes = new Dict();
  for (const [key, value] of after) {
    const old = before.get(key) ?? null;
    if (!equals(old, value)) changes.set(key, dict({ new: value, old }));
  }
  return changes;
}
