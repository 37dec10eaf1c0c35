import { BrineError } from '@brine/common/errors/error.ts';
import { changedGrains } from '@brine/common/pillar/approval/changed-grains.ts';
import { decode } from '@brine/common/protocol/codec.ts';
import { flag, mapping } from '@brine/common/values/schemas.ts';
import { dict, Dict } from '@brine/common/values/value.ts';
import { targeted, targeting } from '../mine/read-only-runners.ts';
import { allowing } from '../pillar/approvals.ts';
import { readApproval, saveApproval } from '../store/approvals.ts';
import { readMinions } from '../store/minions.ts';
import type { Database } from '../store/schema.ts';
import { batches } from '../store/store.ts';
import { defineRunner } from './define.ts';

/** Approves what a minion last reported, and gives what that changes. */
async function approveOne(db: Database, id: string, test: boolean): Promise<Dict> {
  const [minion] = await readMinions(db, [id], ['grains']);
  const approval = await readApproval(db, id);
  if (!approval) return new Dict();
  const grains = minion?.grains ?? approval.grains;
  const [now, before] = [mapping.parse(decode(grains)), mapping.parse(decode(approval.grains))];
  const { refused, ...environments } = approval.environments;
  if (!test) {
    const settled = refused ? allowing({ ...approval, environments }, refused) : approval;
    await saveApproval(db, id, { ...settled, grains });
  }
  const changes = new Dict(
    changedGrains(now, before).map(
      (name) => [name, dict({ old: before.get(name), new: now.get(name) })] as const,
    ),
  );
  return dict({
    grains: changes.size > 0 ? changes : undefined,
    saltenv: refused?.saltenv,
    pillarenv: refused?.pillarenv,
  });
}

export const approve = defineRunner({
  summary:
    'Let the minions that match have pillar for the grains that they last reported, and for the environments that they were last refused. `test=True` only shows what would be approved.',
  args: { ...targeting, test: flag.default(false) },
  async run(args, context) {
    const ids = await targeted(args, context);
    if (ids.length === 0) throw new BrineError(`no accepted minion matches '${String(args.tgt)}'`);
    const value = new Dict();
    for (const batch of batches(ids)) {
      await context.store.write(async (db) => {
        for (const id of batch) value.set(id, await approveOne(db, id, args.test));
      });
    }
    return { value };
  },
});
