import { stepLimit, TooCostly } from './cost.ts';
import { descendants, widthOf } from './syntax.ts';
import type { Atom, Found, Look, Node, Repeat, Syntax } from './syntax.ts';

interface State {
  readonly at: number;
  readonly groups: readonly (string | null)[];
  /** How far each enclosing repeat has come, where that bears on what may follow. */
  readonly rounds?: string;
}

interface Search {
  readonly text: string;
  /** How many are left. */
  steps: number;
  /** With these, no round is tried twice at one place, so nested repeats such as `(a+)+b` are cheap. */
  readonly repeats: ReadonlyMap<Repeat, { id: number; mayBeEmpty: boolean }> | undefined;
}

/** Work left to do, a finished match, or a dead end. Returning work keeps the call stack flat. */
type Outcome = (() => Outcome) | State | undefined;
type Next = (state: State) => Outcome;

const knownRepeats = new WeakMap<Node, Search['repeats']>();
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
  readonly #tried = new Set<string>();

  constructor(private readonly search: Search) {}

  run(node: Node, state: State, next: Next = (end) => end): State | undefined {
    let outcome = this.#match(node, state, next);
    for (;;) {
      outcome ??= this.#untried.pop();
      if (typeof outcome !== 'function') return outcome;
      outcome = outcome();
    }
  }

  #match(node: Node, state: State, next: Next): Outcome {
    if (--this.search.steps < 0) throw new TooCostly(stepLimit(this.search.text.length));
    switch (node.kind) {
      case 'atom': {
        const pattern = patternOf(node);
        pattern.lastIndex = state.at;
        if (!pattern.test(this.search.text)) return undefined;
        return next({ at: pattern.lastIndex, groups: state.groups, rounds: state.rounds });
      }
      case 'sequence':
        return this.#sequence(node.items, 0, state, next);
      case 'choice':
        for (const item of node.items.toReversed()) {
          this.#untried.push(() => this.#match(item, state, next));
        }
        return undefined;
      case 'group':
        return this.#match(node.body, state, ({ at, groups, rounds }) =>
          next({
            at,
            rounds,
            groups: groups.with(node.index, this.search.text.slice(state.at, at)),
          }),
        );
      case 'repeat':
        return this.#repeat(node, 0, -1, state, next);
      case 'atomic': {
        const end = new Attempt(this.search).run(node.body, state);
        return end && next(end);
      }
      case 'look':
        return this.#look(node, state, next);
      case 'condition':
        return this.#match(node.items[state.groups[node.index] === null ? 1 : 0], state, next);
      default: {
        const wanted = state.groups[node.index];
        if (typeof wanted !== 'string') return undefined;
        const met = this.search.text.slice(state.at, state.at + wanted.length);
        const same = node.ignoreCase ? met.toLowerCase() === wanted.toLowerCase() : met === wanted;
        return same ? next({ ...state, at: state.at + met.length }) : undefined;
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
    const again = (): Outcome => {
      const inside = this.#enter(node, rounds, state);
      const after: Next = ({ at, groups }) => {
        const end = { at, groups, rounds: state.rounds };
        return () => this.#repeat(node, rounds + 1, required ? began : state.at, end, next);
      };
      return inside && this.#match(node.body, inside, after);
    };
    const stop = (): Outcome => next(state);
    if (required) return again;
    if (rounds >= node.max || state.at === began) return stop;
    this.#untried.push(node.lazy ? again : stop);
    return node.lazy ? stop : again;
  }

  /** The state within a round of `node`, or undefined if that round has failed here before. */
  #enter(node: Repeat, done: number, state: State): State | undefined {
    const facts = this.search.repeats?.get(node);
    if (!facts) return state;
    const count = node.max === Infinity ? Math.min(done, node.min) : done;
    const rounds = `${state.rounds ?? ''}/${facts.id},${count},${facts.mayBeEmpty ? state.at : ''}`;
    const key = `${rounds}@${state.at}`;
    if (this.#tried.has(key)) return undefined;
    this.#tried.add(key);
    return { at: state.at, groups: state.groups, rounds };
  }

  #look(node: Look, state: State, next: Next): Outcome {
    let { at } = state;
    for (let i = 0; i < (node.behind ?? 0) && at >= 0; i += 1)
      at -= unitsAt(this.search.text, at - 2);
    const end = at < 0 ? undefined : new Attempt(this.search).run(node.body, { ...state, at });
    if (node.negated) return end ? undefined : next(state);
    return end && next({ ...state, groups: end.groups });
  }
}

/** Numbers the repeats of a pattern, unless what its groups captured bears on what it matches. */
function repeatsOf(root: Node): Search['repeats'] {
  if (!knownRepeats.has(root)) {
    const nodes = descendants(root);
    const readsGroups = nodes.some(({ kind }) => kind === 'reference' || kind === 'condition');
    const repeats = nodes.filter((node) => node.kind === 'repeat');
    const facts = repeats.map(
      (node, id) => [node, { id, mayBeEmpty: widthOf(node.body)[0] === 0 }] as const,
    );
    knownRepeats.set(root, readsGroups ? undefined : new Map(facts));
  }
  return knownRepeats.get(root);
}

/**
 * Finds the first match that starts from `first` to `last`, by walking the syntax tree. It does what
 * no RegExp can: conditions, atomic groups, scoped case, references, Python's rules for empty rounds
 * and repeated groups, and a limit on its steps.
 */
export function backtrack(
  { root, groupCount }: Syntax,
  text: string,
  [first, last]: readonly [number, number],
  mayEndAt: (end: number) => boolean = () => true,
): Found | undefined {
  const steps = stepLimit(text.length);
  // Without a limit on steps, there would be none on the memory of what was tried.
  const repeats = steps === Infinity ? undefined : repeatsOf(root);
  const attempt = new Attempt({ text, steps, repeats });
  const groups = Array<null>(groupCount + 1).fill(null);
  for (let start = first; start <= last; start += unitsAt(text, start)) {
    const end = attempt.run(root, { at: start, groups }, (to) =>
      mayEndAt(to.at) ? to : undefined,
    );
    if (end) return { start, end: end.at, groups: end.groups.with(0, text.slice(start, end.at)) };
  }
  return undefined;
}
