import { noEffect } from '@brine/common/api/bind-arguments.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { flag, numeric, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { VERSION } from '@brine/common/version.ts';
import { changeKeys } from '../keys/administer.ts';
import { allKeys } from '../store/keys.ts';
import { defineRunner, type RunnerContext } from './define.ts';

const who = {
  tgt: scalarText.or(oneOrMany(scalarText)).default('*'),
  tgt_type: scalarText.default('glob'),
  timeout: numeric.refine((seconds) => seconds > 0, 'expected a number above 0').optional(),
  gather_job_timeout: noEffect,
};

/** Pings minions, since an open connection does not prove that one can run a job. */
async function ping(
  { tgt, tgt_type, timeout }: { tgt: string | string[]; tgt_type: string; timeout?: number },
  { master, config, user }: RunnerContext,
): Promise<{ up: string[]; down: string[] }> {
  const { jid, minions, fault } = await master.ask('publish', {
    target: tgt,
    targetType: tgt_type,
    calls: [{ fun: 'test.ping', args: [], kwargs: new Dict() }],
    user,
    timeoutMs: Math.ceil((timeout ?? config.timeout) * 1000),
  });
  if (fault) throw new BrineError(fault);
  const answered = new Set<string>();
  if (jid)
    await master.follow(jid, minions, ({ kind, id }) => {
      if (kind === 'return') answered.add(id);
    });
  return {
    up: minions.filter((id) => answered.has(id)),
    down: minions.filter((id) => !answered.has(id)),
  };
}

export const status = defineRunner({
  summary: 'Which minions answer a ping, and which do not.',
  args: { output: flag.optional(), ...who },
  run: async (args, context) => ({ value: dict(await ping(args, context)) }),
});

export const up = defineRunner({
  summary: 'The minions that answer a ping.',
  args: who,
  run: async (args, context) => ({ value: (await ping(args, context)).up }),
});

export const down = defineRunner({
  summary: 'The minions that do not answer a ping. `removekeys=True` deletes their keys.',
  args: { removekeys: flag.default(false), ...who },
  async run(args, context) {
    const silent = new Set((await ping(args, context)).down);
    if (args.removekeys) {
      const keys = (await allKeys(context.store.db)).filter(({ id }) => silent.has(id));
      await changeKeys(context.store, context.master, 'delete', keys);
    }
    return { value: [...silent] };
  },
});

export const present = defineRunner({
  summary: 'The minions that are connected. It sends them nothing.',
  args: {},
  run: async (_, { master }) => ({ value: [...(await master.ask('present', null)).keys()].sort() }),
});

export const versions = defineRunner({
  summary: "Each minion's release of Brine, against the master's.",
  args: {},
  async run(_, { master, store }) {
    const releases = await master.ask('present', null);
    const groups = new Map<string, Dict>();
    for (const { id } of (await allKeys(store.db)).filter((key) => key.status === 'accepted')) {
      const release = releases.get(id);
      const order = release?.localeCompare(VERSION, 'en', { numeric: true });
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
    return { value: new Dict([['Master', VERSION], ...groups]) };
  },
});
