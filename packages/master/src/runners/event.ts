import { eventTag } from '@brine/common/protocol/events.ts';
import { mapping, scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { defineRunner } from './define.ts';

export const send = defineRunner({
  summary: 'Fire an event whose fields are `data`.',
  args: { tag: scalarText.pipe(eventTag), data: mapping.optional() },
  effect: 'changes',
  async run({ tag, data = new Dict() }, { master }) {
    await master.ask('emit', [{ tag, data }]);
    return { value: true };
  },
});
