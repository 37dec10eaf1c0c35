import type { Builtins } from '../python/signature.ts';

export const NETWORK_FILTERS: Builtins = {};
