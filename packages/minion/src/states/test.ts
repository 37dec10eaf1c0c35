import * as z from 'zod';
import {
  otherKeywords,
  type Arguments,
  type Parameters,
} from '@brine/common/registry/bind-arguments.ts';
import { str } from '@brine/common/values/repr.ts';
import { anyValue, flag, mapping, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { traverse } from '@brine/common/values/traverse.ts';
import { Dict, dict, typeName } from '@brine/common/values/value.ts';
import { change, defineState, failed, unchanged } from '../define/define-state.ts';
import type { Plan, StateDefinition, StateSpec } from '../define/define-state.ts';
import { noPaths } from '../define/locks.ts';

const text = anyValue.transform(str);
const ANYTHING = { name: scalarText, comment: text.optional(), kwargs: otherKeywords };

const pretendedChanges = (): Dict =>
  dict({ testing: dict({ old: 'Unchanged', new: 'Something pretended to change' }) });

function pretend(changes: Dict, result: boolean, comment: string, would = comment): Plan {
  if (changes.size === 0) return { kind: 'settled', result, changes, comment, would };
  return change(changes, { would, did: comment }, () => ({ result }));
}

/** Every test state answers a watch, with its own `result`, `comment` and `changes` if it has any. */
function testState<P extends Parameters>(spec: StateSpec<P>): StateDefinition {
  return defineState<P>({
    ...spec,
    locks: noPaths,
    onWatch(_args: Arguments<P>, { declaration }, triggers) {
      const fired = dict({ 'Requisites with changes': triggers() });
      return {
        kind: 'settled',
        result: flag.safeParse(declaration.get('result')).data ?? true,
        changes: mapping.safeParse(declaration.get('changes')).data ?? fired,
        comment: str(declaration.get('comment') ?? 'Watch statement fired.'),
      };
    },
  });
}

export const nop = testState({
  summary: 'Do nothing, whatever the arguments.',
  args: { name: scalarText, kwargs: otherKeywords },
  plan: () => unchanged('Success!'),
});

export const succeed_without_changes = testState({
  summary: 'Succeed, and report no change.',
  args: ANYTHING,
  plan: ({ comment = 'Success!' }) => unchanged(comment),
});

export const fail_without_changes = testState({
  summary: 'Fail, and report no change.',
  args: ANYTHING,
  plan: ({ comment = 'Failure!' }) =>
    pretend(new Dict(), false, comment, "If we weren't testing, this would be a failure!"),
});

export const succeed_with_changes = testState({
  summary: 'Succeed, and report a change.',
  args: ANYTHING,
  plan({ comment = 'Success!' }) {
    const would = "If we weren't testing, this would be successful with changes";
    return pretend(pretendedChanges(), true, comment, would);
  },
});

export const fail_with_changes = testState({
  summary: 'Fail, and report a change.',
  args: ANYTHING,
  plan({ comment = 'Failure!' }) {
    const would = "If we weren't testing, this would be failed with changes";
    return pretend(pretendedChanges(), false, comment, would);
  },
});

const flagOrRandom = z
  .preprocess((value) => (/^random$/i.test(String(value)) ? Math.random() < 0.5 : value), flag)
  .default(true);

export const configurable_test_state = testState({
  summary: 'Give a chosen result. `changes` and `result` are True, False or Random.',
  args: {
    name: scalarText,
    changes: flagOrRandom,
    result: flagOrRandom,
    comment: text.default(''),
    warnings: oneOrMany(scalarText).default([]),
    allow_test_mode_failure: flag.default(false),
  },
  plan({ changes, result, comment, warnings, allow_test_mode_failure }, context) {
    for (const warning of warnings) context.warn(warning);
    const would = comment || 'This is a test';
    if (allow_test_mode_failure && !result) {
      const shown = changes ? pretendedChanges() : new Dict();
      return { kind: 'settled', result, changes: shown, comment, would };
    }
    if (changes || result) {
      return pretend(changes ? pretendedChanges() : new Dict(), result, comment, would);
    }
    // Only the real run fails.
    const failing = change(new Dict(), { would, did: comment }, () => ({ result }));
    return { ...failing, predict: () => ({ result: true }) };
  },
});

export const show_notification = testState({
  summary: 'Show a text as the comment.',
  args: { name: scalarText, text: text.optional(), kwargs: otherKeywords },
  plan: (args) => (args.text ? unchanged(args.text) : failed('Missing required argument text.')),
});

const pillarKeys = oneOrMany(scalarText).default([]);

export const check_pillar = testState({
  summary: 'Fail unless some pillar keys are present, and of the type that they are listed under.',
  args: {
    name: scalarText,
    present: pillarKeys,
    boolean: pillarKeys,
    integer: pillarKeys,
    string: pillarKeys,
    listing: pillarKeys,
    dictionary: pillarKeys,
    verbose: flag.default(false),
  },
  async plan(args, context) {
    const pillar = await context.pillar.current();
    const wanted: [string[], string?][] = [
      [args.present],
      [args.boolean, 'bool'],
      [args.integer, 'int'],
      [args.string, 'str'],
      [args.listing, 'list'],
      [args.dictionary, 'dict'],
    ];
    const faults = new Map<string, string>();
    const passed = new Map<string, string>();
    for (const [keys, type] of wanted) {
      const shown = type === undefined ? 'None' : `<class '${type}'>`;
      for (const key of keys) {
        const value = traverse(pillar, key) ?? null;
        if (value === null) faults.set(key, `Pillar key "${key}" is missing.\n`);
        else if (type === undefined || typeName(value) === type) {
          passed.set(key, `- ${key} (${shown})\n`);
        } else faults.set(key, `Pillar key "${key}" is not ${shown}.\n`);
      }
    }
    if (faults.size + passed.size === 0) return failed('No pillar key was given to check.');
    const listed = args.verbose && passed.size > 0;
    const others = listed ? ['Those keys passed the check:\n', ...passed.values()] : [];
    return (faults.size > 0 ? failed : unchanged)([...faults.values(), ...others].join(''));
  },
});
