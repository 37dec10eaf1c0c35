import type { Link } from '@brine/common/files/link-owners.ts';
import { str } from '@brine/common/values/repr.ts';
import { namedPath } from '../../define/locks.ts';
import type { LowState } from '../compile/low.ts';

/** The links that the `file.symlink` states of a run ask for. */
export function declaredLinks(states: readonly LowState[]): Link[] {
  return states
    .filter(({ module, fun }) => module === 'file' && fun === 'symlink')
    .flatMap((state) =>
      namedPath(state).map((path) => ({ path, target: str(state.args.get('target') ?? '') })),
    );
}
