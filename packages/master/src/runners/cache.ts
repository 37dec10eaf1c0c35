import { batches } from '@brine/common/async/batches.ts';
import { mineName } from '@brine/common/protocol/mine.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { removeMine } from '../store/mine.ts';
import { clearMinions } from '../store/minions.ts';
import type { Database } from '../store/schema.ts';
import {
  defineRunner,
  type RunnerContext,
  type RunnerDefinition,
  type RunnerResult,
} from './define.ts';
import { asRunner, READ_ONLY, targeted, targeting } from './read-only.ts';

export const grains = asRunner(READ_ONLY['cache.grains']);
export const pillar = asRunner(READ_ONLY['cache.pillar']);
export const mine = asRunner(READ_ONLY['cache.mine']);

type Clear = (db: Database, ids: string[]) => Promise<void>;

const itsGrains: Clear = (db, ids) => clearMinions(db, ids, 'grains');
const itsPillar: Clear = (db, ids) => clearMinions(db, ids, 'pillar');

async function clear(
  args: Arguments<typeof targeting>,
  context: RunnerContext,
  steps: Clear[],
): Promise<RunnerResult> {
  for (const ids of batches(await targeted(args, context))) {
    await context.store.write(async (db) => {
      for (const step of steps) await step(db, ids);
    });
  }
  return { value: true };
}

const clearing = (what: string, ...steps: Clear[]): RunnerDefinition =>
  defineRunner({
    summary: `Forget the stored ${what} of the minions that match.`,
    args: targeting,
    run: (args, context) => clear(args, context, steps),
  });

export const clear_grains = clearing('grains', itsGrains);
export const clear_pillar = clearing('pillar', itsPillar);
export const clear_mine = clearing('mine', removeMine);
export const clear_all = clearing('grains, pillar and mine', itsGrains, itsPillar, removeMine);

export const clear_mine_func = defineRunner({
  summary: 'Remove one entry from the mine of the minions that match.',
  args: { ...targeting, clear_mine_func_flag: scalarText.pipe(mineName) },
  run: (args, context) =>
    clear(args, context, [(db, ids) => removeMine(db, ids, [args.clear_mine_func_flag])]),
});
