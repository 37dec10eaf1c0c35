import { otherKeywords, type Arguments } from '@brine/common/registry/bind-arguments.ts';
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

export const traits: StateTraits = { locks: noPaths };

const args = {
  name: scalarText,
  data: anyValue.default(null),
  show_changed: flag.default(true),
  kwargs: otherKeywords,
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
  summary: 'Fire an event on the master. It takes the arguments of the function `event.send`.',
  args,
  plan: fire,
  onWatch: fire,
});

export const fire_master = send;

export const wait = defineState({
  summary: 'Like `event.send`, but only when a watched state has changed.',
  args,
  plan: () => unchanged(''),
  onWatch: fire,
});
