import { noEffect } from '@brine/common/registry/bind-arguments.ts';
import { flag, scalarText } from '@brine/common/values/schemas.ts';
import type { Applied } from '../../define/define-state.ts';
import { actionOptions } from '../../host/packages/options.ts';
import { targetParameters } from '../../host/packages/targets.ts';
import type { Transaction } from '../../host/packages/transaction.ts';
import { triState } from '../../host/parameters.ts';

export const requestParameters = {
  name: scalarText,
  pkgs: targetParameters.pkgs,
  refresh: triState,
  ...actionOptions,
  // Virtual names are always understood.
  resolve_capabilities: flag.optional(),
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
