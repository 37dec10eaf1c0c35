import { eventTag } from '@brine/common/protocol/events.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { mapping, scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { defineRunner } from './define.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Send an event from the master, for listeners and the reactor to act on.',
  example: `
brine-run event.send app/freeze '{reason: audit}'`,
  guide: 'events.md#sending',
};

export const send = defineRunner({
  summary: 'Send an event, and return True. The master must be running.',
  args: {
    tag: scalarText
      .pipe(eventTag)
      .describe(
        'The name of the event, which listeners and the reactor match, such as `app/freeze`.',
      ),
    data: mapping
      .optional()
      .describe(
        "The fields of the event. They are at its top level, and not under `data` as in a minion's event.",
      ),
  },
  effect: 'changes',
  async run({ tag, data = new Dict() }, { master }) {
    await master.ask('emit', [{ tag, data }]);
    return { value: true };
  },
});
