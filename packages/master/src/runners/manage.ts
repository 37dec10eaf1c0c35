import { noEffect } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { flag, numeric, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { sendJob } from '../client/send-job.ts';
import { changeKeys } from '../operations/keys.ts';
import { acceptedIds, allKeys } from '../store/keys.ts';
import { defineRunner, type RunnerContext, type RunnerDefinition } from './define.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Find out which minions are up, which are connected, and which release of Brine they run.',
  example: `
brine-run manage.status
brine-run manage.down tgt='web*' timeout=10`,
};

const who = {
  tgt: scalarText
    .or(oneOrMany(scalarText))
    .default('*')
    .describe('The minions to ping, such as `web*`.'),
  tgt_type: scalarText
    .default('glob')
    .describe('How to read `tgt`, such as `glob`, `list`, `grain` or `compound`.'),
  timeout: numeric
    .refine((seconds) => seconds > 0, 'expected a number above 0')
    .optional()
    .describe(
      "How many seconds a minion has to take the ping. Without it, the master's setting `timeout` applies.",
    ),
  gather_job_timeout: noEffect,
};

/** Pings minions, since an open connection does not prove that one can run a job. */
async function ping(
  { tgt, tgt_type, timeout }: { tgt: string | string[]; tgt_type: string; timeout?: number },
  context: RunnerContext,
): Promise<{ up: string[]; down: string[] }> {
  const call = { fun: 'test.ping', args: [], kwargs: new Dict() };
  const answered = new Set<string>();
  let minions: string[] = [];
  await sendJob(
    context,
    { target: tgt, targetType: tgt_type, call, timeout },
    {
      targeted: (targeted) => {
        minions = targeted.minions;
      },
      answer: ({ id, returned }) => {
        if (returned) answered.add(id);
      },
    },
  );
  return {
    up: minions.filter((id) => answered.has(id)),
    down: minions.filter((id) => !answered.has(id)),
  };
}

export const status = defineRunner({
  summary:
    'Send minions `test.ping`, and return those that answer under `up` and the others under `down`.',
  args: { output: flag.optional().describe('Ignored, as the lists are always returned.'), ...who },
  effect: 'reads',
  run: async (args, context) => ({ value: dict(await ping(args, context)) }),
});

export const up = defineRunner({
  summary: 'Send minions `test.ping`, and return those that answer.',
  args: who,
  effect: 'reads',
  run: async (args, context) => ({ value: (await ping(args, context)).up }),
});

export const down = defineRunner({
  summary: 'Send minions `test.ping`, and return those that do not answer.',
  args: {
    removekeys: flag
      .default(false)
      .describe('Also delete the keys of those minions, so that they must be accepted again.'),
    ...who,
  },
  effect: 'changes',
  async run(args, context) {
    const silent = new Set((await ping(args, context)).down);
    if (args.removekeys) {
      const keys = (await allKeys(context.store.db)).filter(({ id }) => silent.has(id));
      await changeKeys(context, 'delete', keys);
    }
    return { value: [...silent] };
  },
});

const listing = (summary: string, connected: boolean): RunnerDefinition =>
  defineRunner({
    summary: `${summary} It sends them nothing.`,
    args: {
      subset: oneOrMany(scalarText)
        .optional()
        .describe('Consider only the minions with these ids, given as a list or with commas.'),
      show_ip: connected
        ? flag
            .default(false)
            .describe(
              "Return a mapping of each minion to the IP address that it connected from. Behind NAT or a proxy, that is not the minion's own.",
            )
        : noEffect,
    },
    effect: 'reads',
    async run({ subset, show_ip }, context) {
      const withAddresses = connected && show_ip === true;
      const there = await context.master.ask(withAddresses ? 'addresses' : 'present', null);
      const only = subset && new Set(subset.flatMap((ids) => ids.split(',')));
      const wanted = (id: string): boolean =>
        there.has(id) === connected && (only?.has(id) ?? true);
      const ids = (await acceptedIds(context.store.db)).filter(wanted).sort();
      return {
        value: withAddresses ? new Dict(ids.map((id) => [id, there.get(id) ?? null])) : ids,
      };
    },
  });

export const present = listing('Return the minions that are connected to a master.', true);
export const not_present = listing(
  'Return the minions that have an accepted key and are not connected.',
  false,
);
export { present as alived, present as allowed, present as joined, present as list_state };
export {
  not_present as list_not_state,
  not_present as not_alived,
  not_present as not_allowed,
  not_present as not_joined,
};

export const versions = defineRunner({
  summary:
    "Return each minion's release of Brine, grouped by whether it is older than the master's, the same or newer. Minions that are not connected have a group of their own.",
  args: {},
  effect: 'reads',
  async run(_, context) {
    const releases = await context.master.ask('present', null);
    const own = await context.master.ask('release', null);
    const groups = new Map<string, Dict>();
    for (const id of await acceptedIds(context.store.db)) {
      const release = releases.get(id);
      const order = release?.localeCompare(own, 'en', { numeric: true });
      const label =
        order === undefined
          ? 'Minion offline'
          : order === 0
            ? 'Up to date'
            : order < 0
              ? 'Minion requires update'
              : 'Minion newer than master';
      groups.set(label, (groups.get(label) ?? new Dict()).set(id, release ?? false));
    }
    return { value: new Dict([...groups, ['Master', own]]) };
  },
});
