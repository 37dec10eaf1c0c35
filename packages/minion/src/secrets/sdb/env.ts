import { str } from '@brine/common/values/repr.ts';
import type { Driver } from './driver.ts';

export const driver: Driver = {
  get: async ({ environment }, { key }) =>
    (Object.hasOwn(environment, key) ? environment[key] : undefined) ?? null,
  // As in Salt, a variable that is set keeps its value.
  set: async ({ environment }, { key }, value) => (environment[key] ??= str(value)),
};
