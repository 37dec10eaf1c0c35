import { batches } from '@brine/common/async/batches.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { changedGrains } from '@brine/common/pillar/approval/changed-grains.ts';
import { decode } from '@brine/common/protocol/codec.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { flag, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { dict, Dict, type Value } from '@brine/common/values/value.ts';
import { replaceApproval, type ApprovalParts } from '../../services/pillar/approval-copies.ts';
import { readApproval } from '../../store/approvals.ts';
import { allowing, isApproved, KINDS } from '../../services/pillar/approvals.ts';
import { readMinions } from '../../store/minions.ts';
import type { Database } from '../../store/schema.ts';
import { defineRunner } from '../define.ts';
import { targeted, targeting } from '../targeting.ts';

const NOTHING_NEW = 'It has reported nothing new.';

const parameters = {
  ...targeting,
  saltenv: scalarText.optional().describe('Also approve this state environment for the minions.'),
  pillarenv: scalarText
    .optional()
    .describe('Also approve this pillar environment for the minions.'),
  test: flag.default(false).describe('Approve nothing, and only show what would be approved.'),
};

/** Approves what a minion last reported, and gives what that changes. */
async function approveOne(
  parts: ApprovalParts,
  db: Database,
  id: string,
  args: Arguments<typeof parameters>,
): Promise<Value> {
  const [minion] = await readMinions(db, [id], ['grains']);
  const approval = await readApproval(db, id);
  if (!approval) return NOTHING_NEW;
  const grains = minion?.grains ?? approval.grains;
  const [now, before] = [mapping.parse(decode(grains)), mapping.parse(decode(approval.grains))];
  const { refused, grainsRefused, ...environments } = approval.environments;
  // An environment is approved only when named or plainly meant. A minion could otherwise ask for
  // one just before an approval of its grains.
  const meant = args.tgt === id && !grainsRefused ? refused : undefined;
  const { saltenv = meant?.saltenv, pillarenv = meant?.pillarenv } = args;
  const approved = allowing({ ...approval, grains, environments }, { saltenv, pillarenv });
  if (!args.test) await replaceApproval(parts, db, id, [approval, approved]);
  const left = KINDS.filter((kind) => refused && !isApproved(approved, kind, refused[kind]));
  const changes = changedGrains(now, before).map(
    (name) => [name, dict({ old: before.get(name), new: now.get(name) })] as const,
  );
  const shown = dict({
    grains: changes.length > 0 ? new Dict(changes) : undefined,
    saltenv: saltenv ?? undefined,
    pillarenv,
    // Each is approved by naming it.
    still_refused:
      left.length > 0 ? new Dict(left.map((kind) => [kind, refused?.[kind] ?? null])) : undefined,
  });
  return shown.size > 0 ? shown : NOTHING_NEW;
}

export const approve = defineRunner({
  summary:
    "Approve the grains that some minions last reported, so that they get the pillar which those grains select. It returns what has changed for each. If `tgt` is one minion's id, and that minion was refused only an environment, the environment is approved too.",
  args: parameters,
  effect: 'changes',
  async run(args, context) {
    const ids = await targeted(args, context);
    if (ids.length === 0) throw new BrineError(`no accepted minion matches '${String(args.tgt)}'`);
    const value = new Dict();
    for (const batch of batches(ids)) {
      await context.store.write(async (db) => {
        for (const id of batch) value.set(id, await approveOne(context, db, id, args));
      });
    }
    return { value };
  },
});
