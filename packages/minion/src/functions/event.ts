import * as z from 'zod';
import { eventTag } from '@brine/common/protocol/events.ts';
import { otherKeywords } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { toValue } from '@brine/common/values/convert.ts';
import { anyValue, flag, list, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { fireEvent, writtenTag } from '../client/fire-event.ts';
import { defineFunction } from '../define/define-function.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Send an event from a minion to the master, where listeners and the reactor can act on it.',
  example: `
brine-call event.send app/deploy/done version=7`,
  guide: 'events.md#sending',
};

const tag = scalarText
  .pipe(eventTag)
  .describe(
    'The name of the event, which listeners and the reactor match, such as `app/deploy/done`.',
  );
const preload = mapping
  .optional()
  .describe(
    'Fields to put at the top level of the event, beside `data`. They cannot replace `id` or `tag`.',
  );
const allOrSome = z.union([list, flag], 'expected True, False or a list of keys').default(false);

function subset(all: Value, keys: true | Value[]): Value {
  if (keys === true || !(all instanceof Dict)) return all;
  return new Dict([...all].filter(([key]) => keys.includes(key)));
}

export const send = defineFunction({
  summary:
    'Send an event to the master, and return True once the master has it. A minion with no master logs a warning, and also returns True.',
  args: {
    tag,
    data: mapping
      .optional()
      .describe(
        "The content of the event's field `data`. Its keys win over those that other arguments add.",
      ),
    preload,
    with_env: allOrSome.describe(
      'Add the environment variables to `data`, under `environ`: all for True, or those listed.',
    ),
    with_grains: allOrSome.describe(
      'Add the grains to `data`, under `grains`: all for True, or the top-level ones listed.',
    ),
    with_pillar: allOrSome.describe(
      'Add the pillar to `data`, under `pillar`: all for True, or the top-level keys listed.',
    ),
    with_env_opts: flag
      .default(false)
      .describe("Add the minion's `saltenv` and `pillarenv` to `data`."),
    kwargs: otherKeywords.describe('More keys for `data`, such as `version=7`.'),
  },
  differences: ["The event's `data` holds only what was given. Salt adds `__pub_*` keys."],
  effect: 'changes-host',
  async run(args, context) {
    const { environment, grains, pillar, config } = context;
    const data = new Dict();
    if (args.with_env) data.set('environ', subset(toValue({ ...environment }), args.with_env));
    if (args.with_grains) data.set('grains', subset(await grains.current(), args.with_grains));
    if (args.with_pillar) data.set('pillar', subset(await pillar.current(), args.with_pillar));
    if (args.with_env_opts) data.set('saltenv', config.saltenv).set('pillarenv', config.pillarenv);
    for (const [key, value] of [...args.kwargs, ...(args.data ?? [])]) data.set(key, value);
    await fireEvent(
      context,
      writtenTag(args.tag),
      new Dict([['data', data], ...(args.preload ?? [])]),
    );
    // As in Salt, this is True even with no master, so such trees also work masterless.
    return true;
  },
});

export const fire_master = defineFunction({
  summary:
    'Send an event to the master, and return True once the master has it. A minion with no master returns False.',
  args: {
    data: anyValue.describe(
      "The content of the event's field `data`, which need not be a mapping.",
    ),
    tag,
    preload,
  },
  effect: 'changes-host',
  run: (args, context) =>
    fireEvent(
      context,
      writtenTag(args.tag),
      new Dict([['data', args.data], ...(args.preload ?? [])]),
    ),
});
