import { GLOBAL_ARGUMENTS } from '../keywords.ts';

/** What to say of a key such as `require` that stands where an ID or a state's module should. */
export function misplacedArgument(key: string): string | undefined {
  // `beacon` is also a module of states.
  return GLOBAL_ARGUMENTS.has(key) && key !== 'beacon'
    ? `'${key}' is indented too little: write it as '- ${key}:', in line with the other arguments of its state`
    : undefined;
}

/** `misplacedArgument`, as a sentence to add to a message. */
export function indentationHint(key: string): string {
  const hint = misplacedArgument(key);
  return hint === undefined ? '' : `. ${hint}`;
}
