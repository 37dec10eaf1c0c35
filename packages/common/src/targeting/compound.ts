import { BrineError } from '../errors/error.ts';

const MAX_DEPTH = 100;

export type Test<T> = (subject: T) => boolean;

/** A target that cannot be understood. */
export class BadTarget extends BrineError {}

export const OPERATORS: readonly string[] = ['and', 'or', 'not', '(', ')'];

/** Compiles words joined by `and`, `or`, `not` and parentheses. `a not b` means `a and not b`. */
export function compileCompound<T>(
  words: readonly string[],
  compileTerm: (word: string) => Test<T>,
): Test<T> {
  let at = 0;
  const take = (word: string): boolean => words[at] === word && ++at > 0;
  const fault = (expected: string): BadTarget => {
    const found = at < words.length ? `'${words[at]}'` : 'the end';
    return new BadTarget(`expected ${expected} but found ${found} in '${words.join(' ')}'`);
  };

  function operand(depth: number): Test<T> {
    if (depth > MAX_DEPTH) throw new BadTarget(`a target may nest at most ${MAX_DEPTH} deep`);
    if (take('not')) {
      const inner = operand(depth + 1);
      return (subject) => !inner(subject);
    }
    if (take('(')) {
      const inner = alternatives(depth + 1);
      if (!take(')')) throw fault("')'");
      return inner;
    }
    const word = words[at];
    if (word === undefined || OPERATORS.includes(word)) throw fault('a target');
    at += 1;
    return compileTerm(word);
  }

  function requirements(depth: number): Test<T> {
    const all = [operand(depth)];
    while (take('and') || words[at] === 'not') all.push(operand(depth));
    return (subject) => all.every((test) => test(subject));
  }

  function alternatives(depth: number): Test<T> {
    const any = [requirements(depth)];
    while (take('or')) any.push(requirements(depth));
    return (subject) => any.some((test) => test(subject));
  }

  const whole = alternatives(0);
  if (at < words.length) throw fault("'and' or 'or'");
  return whole;
}
