import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { globMatcher } from '@brine/common/text/glob.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import {
  change,
  defineState,
  unchanged,
  type Plan,
  type StateContext,
  type StateDefinition,
} from '../../define/define-state.ts';
import { openPackages } from '../../host/packages/open.ts';
import { namesOf, targetParameters, targetsOf } from '../../host/packages/targets.ts';
import { findRemovable, removePackages, type Removal } from '../../host/packages/transaction.ts';
import { listed, requestParameters, toolFailed } from './request.ts';

const parameters = {
  ...requestParameters,
  version: targetParameters.version.describe(
    'Removes `name` only if its installed version fits this: exact (`1.2-3`), a wildcard (`1.2*`) or comparisons (`<2`). It does not apply to `pkgs`.',
  ),
  name: requestParameters.name.describe(
    'The package, or a glob such as `php7.*`, or several with commas between them. With `pkgs` it is only a label.',
  ),
  refresh: requestParameters.refresh.describe(
    'Ignored: a removal never refreshes the package lists.',
  ),
};

function removal(mode: Removal, summary: string): StateDefinition {
  async function plan(args: Arguments<typeof parameters>, context: StateContext): Promise<Plan> {
    const system = await openPackages(context, args);
    const targets = targetsOf(system, args);
    const choices = await findRemovable(system, targets, mode, args.ignore_epoch);
    const due = [...new Set(namesOf(choices))].sort();
    if (due.length === 0) {
      if (mode === 'purge')
        return unchanged('None of the targeted packages are installed or partially installed');
      const { installed } = await system.inventory();
      const detail = targets.some(({ name }) => installed.has(name))
        ? ' (matching specified versions)'
        : '';
      return unchanged(`All specified packages${detail} are already absent`);
    }
    const absent = namesOf(targets).filter((name) => !due.some(globMatcher(name)));
    const would = `The following packages will be ${mode}d: ${listed(due)}.`;
    const did =
      absent.length > 0
        ? `The following packages were not installed: ${listed(absent)} The following packages were ${mode}d: ${listed(due)}.`
        : `All targeted packages were ${mode}d.`;
    const expected = new Dict(due.map((name) => [name, dict({ new: `${mode}d`, old: '' })]));
    return change(expected, { would, did }, async () => {
      const done = await removePackages(system, choices, mode);
      if (done.problem) return toolFailed(done);
      const { changes } = done;
      const left = namesOf(await findRemovable(system, targets, mode, args.ignore_epoch));
      if (left.length === 0) return { changes };
      return {
        result: false,
        changes,
        comment: `The following packages failed to ${mode}: ${listed(left)}.`,
      };
    });
  }
  return defineState({ summary, args: parameters, plan, onWatch: plan });
}

export const removed: StateDefinition = {
  ...removal('remove', 'Keep packages uninstalled. On apt, their configuration files stay.'),
  differences: [
    'A half-installed or unconfigured package is removed. Salt may report it as absent.',
  ],
};
export const purged = removal(
  'purge',
  'Keep packages uninstalled, and on apt delete their configuration files too.',
);
