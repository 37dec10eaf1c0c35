import * as z from 'zod';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { numeric, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import type { Applied, StateContext } from '../../define/define-state.ts';
import { backlogOf } from './backlog.ts';
import { defineStep, fleetOf, pending } from './step.ts';

/** The longest that a timer can be set for. */
const MAX_SECONDS = 2_147_483;

const WAIT = {
  name: scalarText.describe('A glob of the tags to wait for, such as `salt/minion/*/start`.'),
  id_list: oneOrMany(scalarText).describe(
    'The minions to wait for. With another `event_id`, the values to wait for in that field.',
  ),
  event_id: scalarText
    .default('id')
    .describe(
      "The field that is compared with `id_list`. It is looked for in the event, and then in the event's `data`.",
    ),
  timeout: numeric
    .pipe(z.number().min(0).max(MAX_SECONDS))
    .default(300)
    .describe('How many seconds to wait before the step fails.'),
  node: z
    .literal('master', "only the master's events can be heard")
    .default('master')
    .describe('Whose events to listen to. Only the master has any.'),
};

async function wait(args: Arguments<typeof WAIT>, context: StateContext): Promise<Applied> {
  const began = performance.now();
  const topic = { glob: args.name, key: args.event_id };
  const { heard, waits, ready } = backlogOf(context).subscription(fleetOf(context), topic);
  const { lost } = await ready;
  const awaited = new Set(args.id_list);
  const seen: string[] = [];
  let end = (): void => {};
  const ended = new Promise<void>((resolve) => (end = resolve));
  function hear(id: string): void {
    if (awaited.delete(id)) seen.push(id);
    if (awaited.size === 0) end();
  }

  for (const id of heard) hear(id);
  waits.add(hear);
  const timer = setTimeout(end, awaited.size > 0 ? args.timeout * 1000 : 0);
  await Promise.race([ended, lost]).finally(() => {
    clearTimeout(timer);
    waits.delete(hear);
  });

  const changes = dict({ minions_seen: seen.length > 0 ? seen : undefined });
  if (awaited.size > 0) {
    context.warn(`No event came for ${[...awaited].join(', ')}`);
    return { result: false, changes, comment: 'Timeout value reached.' };
  }
  for (const id of seen) heard.delete(id);
  const seconds = ((performance.now() - began) / 1000).toFixed(3);
  return { changes, comment: `All events seen in ${seconds} seconds.` };
}

export const wait_for_event = defineStep({
  summary:
    'Wait until an event with a given tag has come from each of some minions. It also counts events since the start of the last `salt` step that was not a wait.',
  args: WAIT,
  differences: [
    'An event that the step before caused counts even if it came before the wait began. Salt misses it.',
  ],
  plan: (args, context) =>
    pending(`Orchestration would wait for event '${args.name}'`, () => wait(args, context)),
});
