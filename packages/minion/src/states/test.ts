import * as z from 'zod';
import {
  otherKeywords,
  type Arguments,
  type Parameters,
} from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { str } from '@brine/common/values/repr.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, flag, mapping, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { traverse } from '@brine/common/values/traverse.ts';
import { Dict, dict, typeName } from '@brine/common/values/value.ts';
import { change, defineState, failed, unchanged } from '../define/define-state.ts';
import type { Plan, StateDefinition, StateSpec } from '../define/define-state.ts';
import { noPaths } from '../define/locks.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'States that change nothing on the host. They check pillar, stop a run with a message, or stand in for real states while you try out requisites.',
  example: `
settings are there:
  test.check_pillar:
    - present: site:name
    - integer: site:workers`,
};

const text = takes('text', anyValue.transform(str));
const name = scalarText.describe('A label for the output, with no other effect.');
const kwargs = otherKeywords.describe(
  'Any other arguments are accepted. If a watched state has changed, `result`, `comment` and `changes` among them are reported as given.',
);
const ANYTHING = {
  name,
  comment: text.optional().describe('The comment to report, in place of `Success!` or `Failure!`.'),
  kwargs,
};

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
  summary: 'Succeed, and do nothing. It is useful as a point for other states to require.',
  args: { name, kwargs },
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
  summary: 'Succeed, and report a made-up change.',
  args: ANYTHING,
  plan({ comment = 'Success!' }) {
    const would = "If we weren't testing, this would be successful with changes";
    return pretend(pretendedChanges(), true, comment, would);
  },
});

export const fail_with_changes = testState({
  summary: 'Fail, and report a made-up change.',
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
  summary: 'Report a chosen result, with or without a made-up change.',
  args: {
    name,
    changes: takes(
      'True, False or `Random`',
      flagOrRandom.describe('Whether to report a change. `Random` decides anew in each run.'),
    ),
    result: takes(
      'True, False or `Random`',
      flagOrRandom.describe('Whether to succeed. `Random` decides anew in each run.'),
    ),
    comment: text.default('').describe('The comment to report.'),
    warnings: oneOrMany(scalarText).default([]).describe('Warnings to show with the result.'),
    allow_test_mode_failure: flag
      .default(false)
      .describe('With `result: False`, fail in a dry run too. Otherwise only a real run fails.'),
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
  summary: 'Succeed, and show a message in the output of the run.',
  args: {
    name,
    text: text
      .optional()
      .describe("The message, which becomes the state's comment. The state fails without one."),
    kwargs,
  },
  plan: (args) => (args.text ? unchanged(args.text) : failed('Missing required argument text.')),
});

const pillarKeys = oneOrMany(scalarText).default([]);

export const check_pillar = testState({
  summary:
    'Fail unless some pillar keys are set and have the right types. A key whose value is None counts as missing.',
  args: {
    name,
    present: pillarKeys.describe(
      'Keys that must be set, to a value of any type. `site:name` means the key `name` inside `site`.',
    ),
    boolean: pillarKeys.describe('Keys whose values must be True or False.'),
    integer: pillarKeys.describe('Keys whose values must be whole numbers.'),
    string: pillarKeys.describe('Keys whose values must be text.'),
    listing: pillarKeys.describe('Keys whose values must be lists.'),
    dictionary: pillarKeys.describe('Keys whose values must be mappings.'),
    verbose: flag.default(false).describe('Also list the keys that passed, in the comment.'),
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
