// The package's own `brine` module, for an author's editor and unit tests.
import { API } from './api.ts';

export const {
  defineFunction,
  defineState,
  defineGrains,
  definePillar,
  defineBeacon,
  defineReturner,
  defineTop,
} = API;
export const { unchanged, failed, change, z, restArguments, otherKeywords } = API;
export const { Dict, Float, toPlain } = API;
