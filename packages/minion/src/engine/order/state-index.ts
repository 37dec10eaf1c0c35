import { globMatcher, isGlob } from '@brine/common/text/glob.ts';
import { remembered } from '@brine/common/values/remember.ts';
import type { SlsFile } from '../compile/declaration.ts';
import type { Reference } from './reference.ts';

interface Findable {
  readonly id: string;
  readonly module: string;
  readonly sls: string;
}

/** The positions of the states that answer to each text. */
class Table {
  readonly #positions = new Map<string, number[]>();

  add(text: string, position: number): void {
    const found = this.#positions.get(text);
    if (!found) this.#positions.set(text, [position]);
    else if (found.at(-1) !== position) found.push(position);
  }

  find(pattern: string): readonly number[] {
    if (!isGlob(pattern)) return this.#positions.get(pattern) ?? [];
    const matches = globMatcher(pattern);
    const prefix = pattern.slice(0, pattern.search(/[*?[]/));
    // A name may itself hold `[` or `*`, as a command does.
    const found = new Set(this.#positions.get(pattern));
    for (const [text, positions] of this.#positions) {
      if (text.startsWith(prefix) && matches(text)) for (const at of positions) found.add(at);
    }
    return [...found].sort((a, b) => a - b);
  }
}

/** Finds the states that a reference points at, without a scan unless it is a glob. */
export class StateIndex<T extends Findable> {
  readonly #bySls = new Table();
  readonly #byIdOrName = new Table();
  readonly #found = new Map<string, readonly T[]>();

  constructor(
    private readonly states: readonly T[],
    namesOf: (state: T) => readonly string[],
    private readonly files: ReadonlyMap<string, SlsFile> = new Map(),
  ) {
    for (const [position, state] of states.entries()) {
      this.#bySls.add(state.sls, position);
      for (const text of [state.id, ...namesOf(state)]) this.#byIdOrName.add(text, position);
    }
  }

  #bareFiles(pattern: string): string[] {
    const matches = globMatcher(pattern);
    return [...this.files].flatMap(([sls, { bare }]) => (bare && matches(sls) ? sls : []));
  }

  /** A file with no states of its own stands for all that its includes bring in. */
  #inSls(pattern: string): readonly number[] {
    const reached = new Set(this.#bareFiles(pattern));
    for (const sls of reached) {
      for (const included of this.files.get(sls)?.includes ?? []) reached.add(included);
    }
    const positions = [pattern, ...reached].flatMap((sls) => this.#bySls.find(sls));
    return [...new Set(positions)].sort((a, b) => a - b);
  }

  /** Whether a reference is to nothing in the run. A file that renders to no states is something. */
  misses(reference: Reference): boolean {
    if (this.find(reference).length > 0) return false;
    return reference.by !== 'sls' || this.#bareFiles(reference.pattern).length === 0;
  }

  /** The states in their own order. Equal references get the same array. */
  find({ by, pattern }: Reference): readonly T[] {
    const key = `${by}\0${pattern}`;
    return remembered(this.#found, key, () =>
      (by === 'sls' ? this.#inSls(pattern) : this.#byIdOrName.find(pattern))
        .flatMap((position) => this.states[position] ?? [])
        .filter(({ module }) => by === 'sls' || by === 'id' || by === module),
    );
  }
}
