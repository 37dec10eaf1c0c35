import { didYouMean } from '@brine/common/errors/suggest.ts';
import { str } from '@brine/common/values/repr.ts';
import type { Reference } from '../order/reference.ts';
import { StateIndex } from '../order/state-index.ts';
import type { Problem } from '../problem.ts';
import { argumentOf, type Declaration, type High, type Origin } from './declaration.ts';
import { instancesOf } from './low.ts';

/** Finds the declarations that `extend`, `use` and the `_in` requisites act on. */
export class Targets {
  readonly #index: StateIndex<Declaration>;

  constructor(
    private readonly declarations: readonly Declaration[],
    files?: High['files'],
  ) {
    this.#index = new StateIndex(
      declarations,
      (declaration) => instancesOf(declaration).map(({ name }) => str(name)),
      files,
    );
  }

  misses(reference: Reference): boolean {
    return this.#index.misses(reference);
  }

  /** All that a plain requisite would find. */
  all(reference: Reference): readonly Declaration[] {
    return this.#index.find(reference);
  }

  withId(id: string): readonly Declaration[] {
    return this.all({ by: 'id', pattern: id, bare: false }).filter((found) => found.id === id);
  }

  /**
   * An ID wins over a name. One entry of `names` is no target, as the change would reach them all.
   * Failing those, Salt takes a state that has the text as any argument, and trees rely on that.
   */
  find(reference: Reference): readonly Declaration[] {
    const { by, pattern, bare } = reference;
    const found = this.all(reference);
    if (by === 'sls') return found;
    const byId = found.filter(({ id }) => id === pattern);
    if (byId.length > 0) return bare ? byId.slice(0, 1) : byId;
    const byName = found.filter((declaration) => !argumentOf(declaration, 'names'));
    if (byName.length > 0) return byName;
    const byArgument = this.declarations.filter(
      ({ module, args }) => module === by && args.some(({ value }) => value === pattern),
    );
    return byArgument.length === 1 ? byArgument : [];
  }

  notFound(id: string, { saltenv, sls, place }: Origin): Problem {
    const hint = didYouMean(
      id,
      this.declarations.map((declaration) => declaration.id),
    );
    const advice = `
This is likely due to a missing include statement or an incorrectly typed ID.
Ensure that a state with an ID of '${id}' is available
in environment '${saltenv}' and to SLS '${sls}'`;
    const message = `Cannot extend ID '${id}' in '${saltenv}:${sls}'. It is not part of the high state.${hint || advice}`;
    return { message, place };
  }
}
