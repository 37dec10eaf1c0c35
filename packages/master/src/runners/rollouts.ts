import { BrineError } from '@brine/common/errors/error.ts';
import { Unreachable } from '@brine/common/protocol/local-socket.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict, Float } from '@brine/common/values/value.ts';
import { followRollout } from '../client/follow-rollout.ts';
import type { Entry } from '../control/rollout-record.ts';
import { showRollout } from '../output/show-rollout.ts';
import { Progress } from '../rollouts/progress.ts';
import { allRollouts, appendLog, NoSuchRollout } from '../rollouts/queries.ts';
import { defineRunner, type RunnerContext } from './define.ts';
import { heading } from './jobs.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Watch and control rollouts, the jobs that `brine -b` runs on a few minions at a time.',
  example: `
brine-run rollouts.list
brine-run rollouts.cancel 20260301120000123456`,
  guide: 'rollouts.md',
};

const rolloutId = scalarText.describe('The id of the rollout, as `rollouts.list` shows it.');

function stateOf({ ended, stopped }: Progress): string {
  if (!ended) return stopped ? 'stopping' : 'running';
  if (!stopped) return 'finished';
  return stopped.cancelled ? 'cancelled' : 'stopped';
}

function standingOf({ done, lost, rebooting, active }: Progress, id: string): string {
  if (lost.has(id)) return 'lost';
  if (rebooting.has(id)) return 'rebooting';
  return done.get(id)?.outcome ?? (active.has(id) ? 'running' : 'waiting');
}

function overview(progress: Progress): Dict {
  const { id, plan, stopped } = progress;
  const counts = new Map<string, number>();
  for (const minion of plan.minions) {
    const standing = standingOf(progress, minion);
    counts.set(standing, (counts.get(standing) ?? 0) + 1);
  }
  const rest = dict({
    State: stateOf(progress),
    Reason: stopped?.reason,
    Batch: plan.size,
    'Batch-wait': plan.waitMs > 0 ? new Float(plan.waitMs / 1000) : undefined,
    'Max-failures': plan.maxFailures,
    Counts: new Dict(counts),
  });
  return new Dict([...heading(id, plan.spec), ...rest]);
}

/** Adds to the log of an open rollout. A master that is down acts on it when it starts. */
async function intervene(
  { store, master }: RunnerContext,
  id: string,
  decide: (progress: Progress) => Entry[],
): Promise<Progress> {
  const progress = await store.write(async (db) => {
    const read = await Progress.read(db, id);
    if (read.ended) throw new BrineError(`rollout ${id} has already ended`);
    await appendLog(db, id, read.length, decide(read));
    return read;
  });
  await master.ask('rolloutChanged', null).catch((error) => {
    if (!(error instanceof Unreachable)) throw error;
  });
  return progress;
}

export const list = defineRunner({
  summary:
    'Return the rollouts that the master keeps, by id. Each has its state and counts of its minions by outcome.',
  args: {},
  effect: 'reads',
  async run(_, { store }) {
    const value = new Dict();
    for (const { id } of await allRollouts(store.db)) {
      try {
        value.set(id, overview(await Progress.read(store.db, id)));
      } catch (error) {
        // It has expired meanwhile.
        if (!(error instanceof NoSuchRollout)) throw error;
      }
    }
    return { value };
  },
});

export const status = defineRunner({
  summary:
    "Return the state of a rollout, with each minion's jid and its state: `waiting`, `running`, `rebooting`, `lost`, `succeeded`, `failed`, `no return` or `not sent`.",
  args: { id: rolloutId },
  effect: 'reads',
  async run({ id }, { store }) {
    const progress = await Progress.read(store.db, id);
    const [minions, jobs] = [new Dict(), new Dict()];
    for (const minion of progress.plan.minions) {
      minions.set(minion, standingOf(progress, minion));
      const { jid } = progress.active.get(minion) ?? progress.done.get(minion) ?? {};
      if (jid) jobs.set(minion, jid);
    }
    return { value: overview(progress).set('Minions', minions).set('Jobs', jobs) };
  },
});

export const watch = defineRunner({
  summary:
    "Print a rollout's results from its start, wait for its end, and exit with the same code as `brine -b`.",
  args: { id: rolloutId },
  effect: 'reads',
  async run({ id }, { master, printer }) {
    if (printer) return { retcode: await showRollout(master, printer, id) };
    const value = new Dict();
    let failed = false;
    const { stopped } = await followRollout(master, id, {
      answer(answer) {
        value.set(answer.id, answer.value);
        failed ||= answer.retcode !== 0;
      },
    });
    return { value, retcode: Number(failed || stopped !== undefined) };
  },
});

export const cancel = defineRunner({
  summary:
    'Stop a rollout from starting its job on more minions. Those that are running it finish. It returns both groups of minions.',
  args: { id: rolloutId },
  effect: 'changes',
  async run({ id }, context) {
    const reason = `Batch run cancelled by ${context.principal.user}`;
    const { waiting, active } = await intervene(context, id, ({ stopped }) =>
      stopped ? [] : [{ kind: 'stopped', reason, cancelled: true }],
    );
    return { value: dict({ 'not sent': [...waiting], running: [...active.keys()] }) };
  },
});

export const release = defineRunner({
  summary:
    'Stop waiting for a lost or rebooting minion, so that the rollout goes on to the next. A minion is lost if it got the job and then went out of touch.',
  args: {
    id: rolloutId,
    minion: scalarText.describe(
      'The id of the minion, which `rollouts.status` must show as `lost` or `rebooting`.',
    ),
  },
  effect: 'changes',
  async run({ id, minion }, context) {
    await intervene(context, id, ({ lost, rebooting, active }) => {
      const { jid } = active.get(minion) ?? {};
      if (jid && rebooting.has(minion))
        return [{ kind: 'silent', id: minion, jid, standing: 'rebooting' }];
      const entry = lost.get(minion);
      if (!entry) throw new BrineError(`${minion} is not among the lost minions of rollout ${id}`);
      return [{ ...entry, kind: 'silent' }];
    });
    return { value: true };
  },
});
