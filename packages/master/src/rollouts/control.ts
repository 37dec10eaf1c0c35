import type { Service } from '@brine/common/protocol/service.ts';

export const rolloutsControl = {} satisfies Service;
