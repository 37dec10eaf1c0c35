import { str } from '@brine/common/values/repr.ts';
import { dict } from '@brine/common/values/value.ts';
import { REFERRING, REVERSIBLE } from '../keywords.ts';
import { describeReference, referencesIn, type Reference } from '../order/reference.ts';
import type { Problem } from '../problem.ts';
import {
  argumentOf,
  setArgument,
  type Argument,
  type Declaration,
  type High,
} from './declaration.ts';
import type { Exclusion } from './exclude.ts';
import { instancesOf } from './low.ts';
import { Targets } from './targets.ts';

const TURNED_ROUND = new Map(REVERSIBLE.map((kind) => [`${kind}_in`, kind]));

const isLent = (key: string): boolean => !REFERRING.has(key) && key !== 'name' && key !== 'names';

/** Moves requisites such as `require_in` to the states that they point at. */
class Linker {
  readonly problems: Problem[] = [];
  readonly #targets: Targets;
  /** Held back until all are known, so that what a state gets by `use` is not passed on. */
  readonly #additions: [Declaration, Argument][] = [];

  constructor({ declarations, files }: High) {
    this.#targets = new Targets(declarations, files);
  }

  link(source: Declaration, { key, value, place }: Argument): void {
    const kind = TURNED_ROUND.get(key);
    const require = (on: Declaration, how: string, { module, id }: Declaration): void =>
      void this.#additions.push([on, { key: how, value: [dict({ [module]: id })], place }]);
    const find = (reference: Reference): readonly Declaration[] =>
      this.#find(reference, { ...source, place }, key);
    if (key === 'prereq') {
      for (const target of referencesIn(value).flatMap((each) => this.#targets.all(each))) {
        require(target, 'prerequired', source);
      }
    } else if (key === 'use') {
      for (const target of referencesIn(value).flatMap(find)) this.#lend(target, source);
    } else if (key === 'use_in') {
      for (const target of referencesIn(value).flatMap(find)) this.#lend(source, target);
    } else if (kind) {
      for (const target of referencesIn(value).flatMap(find)) {
        require(target, kind, source);
        if (kind === 'prereq') require(source, 'prerequired', target);
      }
    }
  }

  #find(reference: Reference, source: Declaration, key: string): readonly Declaration[] {
    const found = this.#targets.find(reference);
    if (found.length > 0 || (reference.by === 'sls' && !this.#targets.misses(reference)))
      return found;
    // Salt lets these forms miss, so trees have them. They would only have affected their target.
    if (key === 'use') {
      const message = `use: nothing matches '${describeReference(reference)}'`;
      this.problems.push({ message, place: source.place });
    } else if (reference.bare || reference.by === 'sls' || key === 'use_in') {
      const message = `${key} has no effect: nothing matches '${describeReference(reference)}'`;
      source.warnings.push({ message, place: source.place });
    } else this.problems.push(this.#targets.notFound(reference.pattern, source));
    return found;
  }

  #lend(from: Declaration, to: Declaration): void {
    for (const argument of from.args) {
      if (isLent(argument.key) && !argumentOf(to, argument.key)) {
        this.#additions.push([to, argument]);
      }
    }
  }

  commit(): void {
    for (const [target, argument] of this.#additions) {
      setArgument(target, argument, REFERRING.has(argument.key));
    }
  }
}

/** Applies `use`, and reverses the `_in` requisites and `prereq`, in place. */
export function linkDeclarations(high: High, excluded: Exclusion): Problem[] {
  const linker = new Linker(high);
  for (const source of high.declarations) {
    if (excluded(source)) continue;
    for (const argument of source.args) {
      if (REFERRING.has(argument.key)) linker.link(source, argument);
    }
    // An entry of `names` is referred to by its name.
    for (const { name, own = [] } of instancesOf(source)) {
      for (const [key, value] of own)
        linker.link({ ...source, id: str(name) }, { key: str(key), value, place: source.place });
    }
  }
  linker.commit();
  return linker.problems;
}
