import { equals } from '@brine/common/values/compare.ts';
import { remembered } from '@brine/common/values/remember.ts';
import { str } from '@brine/common/values/repr.ts';
import { anyValue, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { defineState, failed, unchanged, type StateContext } from '../../define/define-state.ts';
import { anyPath } from '../../host/files/parameters.ts';
import { fileStatesNamed } from './requisites.ts';

export interface Accumulator {
  readonly texts: Value[];
  /** The IDs of the states that it is meant for. */
  readonly targets: Set<Value>;
}

const runs = new WeakMap<StateContext['shared'], Map<string, Map<string, Accumulator>>>();

/** What the run has gathered for a file so far, by the accumulators' names. */
export function accumulatorsFor(
  filename: string,
  { shared }: StateContext,
): Map<string, Accumulator> {
  const files = remembered(runs, shared, () => new Map<string, Map<string, Accumulator>>());
  return remembered(files, filename, () => new Map<string, Accumulator>());
}

/** A template's `accumulator` variable, if anything was gathered for the file. */
export function accumulatorVariable(filename: string, context: StateContext): Dict | undefined {
  const all = Array.from(
    accumulatorsFor(filename, context),
    ([name, { texts }]) => [name, texts] as const,
  );
  return all.length > 0 ? new Dict(all) : undefined;
}

export const accumulated = defineState({
  summary:
    'Collect text for another state to write: a `file.managed` template reads it as `accumulator[name]`, and a `file.blockreplace` adds it to its block. Name that state in `require_in` or `watch_in`.',
  args: {
    name: scalarText.describe(
      'The key under which the text is collected. Several states may add to the same key.',
    ),
    filename: anyPath.describe(
      "The path of the file that the text is for, as the other state's `name` gives it.",
    ),
    text: anyValue.describe(
      'The text to add, or a list of texts. One that the key already has is not added again.',
    ),
  },
  feedsTemplates: true,
  plan({ name, filename, text }, context) {
    if (text === null) return failed('No text supplied for accumulator');
    const targets = fileStatesNamed(['require_in', 'watch_in'], context);
    if (targets.length === 0) {
      const [sls, id] = ['__sls__', '__id__'].map((key) =>
        str(context.declaration.get(key) ?? null),
      );
      return failed(`Orphaned accumulator ${name} in ${sls}:${id}`);
    }
    const all = accumulatorsFor(filename, context);
    const accumulator = remembered(all, name, () => ({ texts: [], targets: new Set<Value>() }));
    for (const target of targets) accumulator.targets.add(target.get('__id__') ?? null);
    const { texts } = accumulator;
    const had = texts.length;
    for (const item of Array.isArray(text) ? text : [text]) {
      if (!texts.some((other) => equals(other, item))) texts.push(item);
    }
    return unchanged(
      texts.length > had ? `Accumulator ${name} for file ${filename} was charged by text` : '',
    );
  },
});
