import { otherKeywords, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, flag, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { invoke } from '../define/call.ts';
import type { Context } from '../define/context.ts';
import {
  change,
  defineState,
  unchanged,
  type Plan,
  type StateTraits,
} from '../define/define-state.ts';
import { noPaths } from '../define/locks.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Send an event to the master during a state run, for listeners and the reactor to act on.',
  example: `
app/deploy/done:
  event.send:
    - data:
        version: 7`,
  guide: 'events.md#sending',
  differences: [
    "The event's `data` holds only what was given. Salt adds `__pub_*` keys, and in `event.wait` also `sfun` and `__reqs__`.",
  ],
};

export const traits: StateTraits = { locks: noPaths };

const args = {
  name: scalarText.describe(
    'The tag of the event, which listeners and the reactor match, such as `app/deploy/done`.',
  ),
  data: takes(
    'mapping',
    anyValue.default(null).describe("The content of the event's field `data`."),
  ),
  show_changed: flag
    .default(true)
    .describe(
      "Report the tag and data as the state's changes. With False it reports no changes, so it sets off no `watch` or `onchanges`.",
    ),
  kwargs: otherKeywords.describe(
    'Arguments of the function `event.send`, such as `with_grains`. Any others become keys of `data`.',
  ),
};

function fire(
  { name, data, show_changed, kwargs }: Arguments<typeof args>,
  context: Context,
): Plan {
  return change(
    show_changed ? dict({ tag: name, data }) : new Dict(),
    { would: 'Event would have been fired', did: 'Event fired' },
    async () => {
      await invoke(context, 'event.send', [name, data], kwargs);
    },
  );
}

export const send = defineState({
  summary: 'Send an event to the master, in every run.',
  args,
  plan: fire,
  onWatch: fire,
});

export const fire_master = send;

export const wait = defineState({
  summary: 'Send an event to the master, but only when a state that this one watches has changed.',
  args,
  plan: () => unchanged(''),
  onWatch: fire,
});
