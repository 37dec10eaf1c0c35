import { BrineError } from '../errors/error.ts';

/** Refuses what a later release stored, which this one might misread. */
export function checkFormat(what: string, found: number, known: number): void {
  if (found <= known) return;
  throw new BrineError(`${what} has format ${found}; this release of Brine reads up to ${known}`);
}
