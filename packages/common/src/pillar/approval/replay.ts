import { deepCopy } from '../../values/copy.ts';
import { remembered } from '../../values/remember.ts';
import { repr } from '../../values/repr.ts';
import type { Value } from '../../values/value.ts';

/** For each source of answers and its arguments: what it gave, in order. */
export type Answers = Map<unknown, Map<string, Value[]>>;

/**
 * Gives one compile the answers that earlier ones had to the same questions. The time, a random
 * value or a fresh token then does not set two pillars apart, and a command does not run again.
 */
export class Replay {
  readonly #asked = new Map<Value[], number>();

  constructor(private readonly answers: Answers) {}

  answer(
    source: unknown,
    args: Value[],
    ask: () => Value | Promise<Value>,
  ): Value | Promise<Value> {
    const bySource = remembered(this.answers, source, () => new Map<string, Value[]>());
    const earlier = remembered(bySource, repr(args), () => []);
    const turn = this.#asked.get(earlier) ?? 0;
    this.#asked.set(earlier, turn + 1);
    const known = earlier[turn];
    if (known !== undefined) return deepCopy(known);
    const keep = (value: Value): Value => deepCopy((earlier[turn] = value));
    const given = ask();
    return given instanceof Promise ? given.then(keep) : keep(given);
  }
}
