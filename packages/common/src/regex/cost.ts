import { BrineError } from '../errors/error.ts';
import type { Node } from './syntax.ts';

/** Either is some tens of milliseconds. V8's steps are much cheaper than those of `backtrack`. */
const MAX_NATIVE_STEPS = 20_000_000;
const BASE_STEPS = 300_000;
/** An ordinary pattern takes a few steps for each character that it reads. */
const STEPS_PER_CHARACTER = 20;
/** Steps also take memory, so no text earns more than these. */
const MAX_STEPS = 5_000_000;

let limited = false;

/** A match was given up, in a process that `limitPatterns` was called in. */
export class TooCostly extends BrineError {
  constructor(steps: number) {
    super(
      `the regular expression takes over ${steps} steps to match; simplify it, or shorten the text`,
    );
  }
}

/**
 * From now on no match holds up this process for long. For a daemon, which serves others meanwhile:
 * a worker may take its time over a large file, and can be killed.
 */
export function limitPatterns(): void {
  limited = true;
}

/** How many steps `backtrack` may take in a text of this length. */
export const stepLimit = (length: number): number =>
  limited ? Math.min(BASE_STEPS + STEPS_PER_CHARACTER * length, MAX_STEPS) : Infinity;

/** An upper bound on the number of ways in which `node` can match at one place of a text. */
function waysOf(node: Node, length: number): number {
  if (node.kind === 'repeat') {
    const [each, most] = [waysOf(node.body, length), Math.min(node.max, length)];
    return (Math.max(most - node.min, 0) + 1) * each ** Math.min(node.max, length + 1);
  }
  if ('body' in node) return waysOf(node.body, length);
  const ways = 'items' in node ? node.items.map((item) => waysOf(item, length)) : [];
  return node.kind === 'sequence'
    ? ways.reduce((product, each) => product * each, 1)
    : Math.max(
        1,
        ways.reduce((sum, each) => sum + each, 0),
      );
}

/** Says by a text's length whether V8, which cannot be interrupted, may search it for `root`. */
export function nativeGate(root: Node): (length: number) => boolean {
  let [passed, refused] = [-1, Infinity];
  return (length) => {
    if (!limited || length <= passed) return true;
    if (length >= refused) return false;
    // Each way, from each start, reads the text at most once.
    if (waysOf(root, length) * (length + 1) ** 2 <= MAX_NATIVE_STEPS) passed = length;
    else refused = length;
    return length === passed;
  };
}
