import { str } from '../../values/repr.ts';
import { Dict, magnitude, truthy, type Value } from '../../values/value.ts';

/** One state's result as a minion sent it. Any field may be missing, or of any type. */
export interface StateEntry {
  readonly id: string;
  readonly name: string;
  readonly fun: string;
  readonly result: boolean | null;
  readonly changes: Value;
  readonly changed: boolean;
  readonly comment: string;
  readonly warnings: readonly string[];
  readonly started: string | undefined;
  readonly duration: Value;
  readonly milliseconds: number;
  readonly parallel: boolean;
  readonly number: number;
}

function entryOf(tag: string, state: Dict): StateEntry {
  const field = (key: string): Value => state.get(key) ?? null;
  const [module = '', id = '', ...rest] = tag.split('_|-');
  const result = field('result');
  return {
    id,
    name: rest.slice(0, -1).join('_|-'),
    fun: `${module}.${rest.at(-1) ?? ''}`,
    result: result === null ? null : result === true,
    changes: field('changes'),
    changed: truthy(field('changes')),
    comment: str(state.get('comment') ?? ''),
    warnings: [field('warnings') ?? []].flat().map(str),
    started: state.has('start_time') ? str(field('start_time')) : undefined,
    duration: field('duration'),
    milliseconds: Number(magnitude(field('duration')) ?? 0),
    parallel: state.has('__parallel__'),
    number: Number(magnitude(field('__run_num__')) ?? 0),
  };
}

/** The states of a run in order, or undefined when the value is no state run. */
export function stateEntries(run: Value): StateEntry[] | undefined {
  if (!(run instanceof Dict)) return undefined;
  const entries: StateEntry[] = [];
  for (const [tag, state] of run) {
    if (!(state instanceof Dict && state.has('result') && str(tag).includes('_|-'))) {
      return undefined;
    }
    entries.push(entryOf(str(tag), state));
  }
  return entries.sort((a, b) => a.number - b.number);
}
