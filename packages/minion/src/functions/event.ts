import * as z from 'zod';
import { eventTag } from '@brine/common/protocol/events.ts';
import { otherKeywords } from '@brine/common/registry/bind-arguments.ts';
import { toValue } from '@brine/common/values/convert.ts';
import { anyValue, flag, list, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { fireEvent, writtenTag } from '../client/fire-event.ts';
import { defineFunction } from '../define/define-function.ts';

const tag = scalarText.pipe(eventTag);
const preload = mapping.optional();
const allOrSome = z.union([list, flag], 'expected True, False or a list of keys').default(false);

function subset(all: Value, keys: true | Value[]): Value {
  if (keys === true || !(all instanceof Dict)) return all;
  return new Dict([...all].filter(([key]) => keys.includes(key)));
}

export const send = defineFunction({
  summary:
    "Fire an event on the master. Other keywords join `data`, as do the environment, grains and pillar if asked for. `preload` adds fields beside the event's `data`.",
  args: {
    tag,
    data: mapping.optional(),
    preload,
    with_env: allOrSome,
    with_grains: allOrSome,
    with_pillar: allOrSome,
    with_env_opts: flag.default(false),
    kwargs: otherKeywords,
  },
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
  summary: 'Fire an event on the master, with any value as its `data`. False without a master.',
  args: { data: anyValue, tag, preload },
  effect: 'changes-host',
  run: (args, context) =>
    fireEvent(
      context,
      writtenTag(args.tag),
      new Dict([['data', args.data], ...(args.preload ?? [])]),
    ),
});
