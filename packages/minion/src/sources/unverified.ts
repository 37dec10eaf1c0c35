import { BrineError } from '@brine/common/errors/error.ts';

export const unverified = (label: string, reason: string): BrineError =>
  new BrineError(`Cannot use ${label}, as its signature could not be verified: ${reason}`);
