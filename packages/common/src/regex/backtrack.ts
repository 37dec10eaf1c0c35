import type { Atom, Found, Look, Node, Repeat, Syntax } from './syntax.ts';

interface State {
  readonly at: number;
  readonly groups: readonly (string | null)[];
}

/** Work left to do, a finished match, or a dead end. Returning work keeps the call stack flat. */
type Outcome = (() => Outcome) | State | undefined;
type Next = (state: State) => Outcome;

const atomPatterns = new WeakMap<Atom, RegExp>();

function patternOf(atom: Atom): RegExp {
  const pattern = atomPatterns.get(atom) ?? new RegExp(atom.source, atom.ignoreCase ? 'iuy' : 'uy');
  atomPatterns.set(atom, pattern);
  return pattern;
}

/** How many UTF-16 units the character at `at` takes. */
export function unitsAt(text: string, at: number): number {
  return (text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1;
}

class Attempt {
  readonly #untried: (() => Outcome)[] = [];

  constructor(private readonly text: string) {}

  run(node: Node, state: State, next: Next = (end) => end): State | undefined {
    let outcome = this.#match(node, state, next);
    for (;;) {
      outcome ??= this.#untried.pop();
      if (typeof outcome !== 'function') return outcome;
      outcome = outcome();
    }
  }

  #match(node: Node, state: State, next: Next): Outcome {
    switch (node.kind) {
      case 'atom': {
        const pattern = patternOf(node);
        pattern.lastIndex = state.at;
        if (!pattern.test(this.text)) return undefined;
        return next({ at: pattern.lastIndex, groups: state.groups });
      }
      case 'sequence':
        return this.#sequence(node.items, 0, state, next);
      case 'choice':
        for (const item of node.items.toReversed()) {
          this.#untried.push(() => this.#match(item, state, next));
        }
        return undefined;
      case 'group':
        return this.#match(node.body, state, ({ at, groups }) =>
          next({ at, groups: groups.with(node.index, this.text.slice(state.at, at)) }),
        );
      case 'repeat':
        return this.#repeat(node, 0, -1, state, next);
      case 'atomic': {
        const end = new Attempt(this.text).run(node.body, state);
        return end && next(end);
      }
      case 'look':
        return this.#look(node, state, next);
      case 'condition':
        return this.#match(node.items[state.groups[node.index] === null ? 1 : 0], state, next);
      default: {
        const wanted = state.groups[node.index];
        if (typeof wanted !== 'string') return undefined;
        const met = this.text.slice(state.at, state.at + wanted.length);
        const same = node.ignoreCase ? met.toLowerCase() === wanted.toLowerCase() : met === wanted;
        return same ? next({ at: state.at + met.length, groups: state.groups }) : undefined;
      }
    }
  }

  #sequence(items: readonly Node[], i: number, state: State, next: Next): Outcome {
    const item = items[i];
    if (!item) return () => next(state);
    return this.#match(item, state, (end) => () => this.#sequence(items, i + 1, end, next));
  }

  /** `began` is where the last optional round started: one that matched nothing is the last. */
  #repeat(node: Repeat, rounds: number, began: number, state: State, next: Next): Outcome {
    const required = rounds < node.min;
    const again = (): Outcome =>
      this.#match(
        node.body,
        state,
        (end) => () => this.#repeat(node, rounds + 1, required ? began : state.at, end, next),
      );
    const stop = (): Outcome => next(state);
    if (required) return again;
    if (rounds >= node.max || state.at === began) return stop;
    this.#untried.push(node.lazy ? again : stop);
    return node.lazy ? stop : again;
  }

  #look(node: Look, state: State, next: Next): Outcome {
    let { at } = state;
    for (let i = 0; i < (node.behind ?? 0) && at >= 0; i += 1) at -= unitsAt(this.text, at - 2);
    const end = at < 0 ? undefined : new Attempt(this.text).run(node.body, { ...state, at });
    if (node.negated) return end ? undefined : next(state);
    return end && next({ at: state.at, groups: end.groups });
  }
}

/**
 * Matches at `start` by walking the syntax tree, for what no RegExp can say: conditions, atomic
 * groups, scoped case, references, and Python's rules for empty rounds and repeated groups.
 */
export function backtrack(
  { root, groupCount }: Syntax,
  text: string,
  start: number,
  mayEndAt: (end: number) => boolean = () => true,
): Found | undefined {
  const state = { at: start, groups: Array<null>(groupCount + 1).fill(null) };
  const end = new Attempt(text).run(root, state, (last) => (mayEndAt(last.at) ? last : undefined));
  return end && { start, end: end.at, groups: end.groups.with(0, text.slice(start, end.at)) };
}
