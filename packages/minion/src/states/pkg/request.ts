import { noEffect } from '@brine/common/registry/bind-arguments.ts';
import { flag, scalarText } from '@brine/common/values/schemas.ts';
import type { Applied } from '../../define/define-state.ts';
import { actionOptions } from '../../host/packages/options.ts';
import { targetParameters } from '../../host/packages/targets.ts';
import type { Transaction } from '../../host/packages/transaction.ts';
import { triState } from '../../host/parameters.ts';

export const requestParameters = {
  name: scalarText.describe(
    'The package, or several with commas between them. With `pkgs` it is only a label.',
  ),
  pkgs: targetParameters.pkgs,
  refresh: triState.describe(
    'True refreshes the package lists when this state needs them, and False never does. Unless given, a run refreshes once, and again after the repositories change.',
  ),
  ...actionOptions,
  resolve_capabilities: flag
    .optional()
    .describe(
      'Changes nothing: `pkg.installed` always understands a virtual name, such as `mail-transport-agent`.',
    ),
  skip_suggestions: noEffect,
  refresh_modules: noEffect,
};

export const NOTHING_TO_INSTALL = 'No packages to install provided';

export const listed = (names: readonly string[]): string => names.toSorted().join(', ');

export const toolFailed = ({ changes, problem }: Transaction): Applied => ({
  result: false,
  changes,
  comment: problem,
});
