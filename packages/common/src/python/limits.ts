import { BrineError } from '../errors/error.ts';
import { MAX_DEPTH } from '../values/limits.ts';

const LIMITS = {
  text: [64_000_000, 'characters in one text or output'],
  items: [5_000_000, 'items in one value'],
  range: [100_000, 'items in a range'],
  bits: [65_536, 'bits in an integer'],
  steps: [20_000_000, 'loop turns and macro calls in one render'],
  calls: [300, 'nested macro calls, includes and imports'],
  syntax: [100, 'levels of nested tags or brackets'],
  depth: [MAX_DEPTH, 'levels of nested data'],
} as const;

export type Limit = keyof typeof LIMITS;

export function overLimit(limit: Limit): BrineError {
  const [most, what] = LIMITS[limit];
  return new BrineError(`over the limit of ${most.toLocaleString('en-US')} ${what}`);
}

export function checkLimit(limit: Limit, amount: number): void {
  if (amount > LIMITS[limit][0]) throw overLimit(limit);
}
