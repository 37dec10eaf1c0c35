import { setImmediate as nextTurn } from 'node:timers/promises';
import { batches } from '@brine/common/async/batches.ts';
import { warnOnce } from '@brine/common/log/log.ts';
import type { Stored } from '@brine/common/mine/answer.ts';
import { encode } from '@brine/common/protocol/codec.ts';
import { mineName } from '@brine/common/protocol/mine.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { remembered } from '@brine/common/values/remember.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { Access } from '../services/mine/access.ts';
import { readMine, removeMine } from '../store/mine.ts';
import { clearMinions, readMinions } from '../store/minions.ts';
import type { Database } from '../store/schema.ts';
import {
  defineRunner,
  type RunnerContext,
  type RunnerDefinition,
  type RunnerResult,
} from './define.ts';
import { targeted, targeting } from './targeting.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Read or clear the grains, pillar and mine entries that the master has stored for each minion. No minion is contacted.',
  example: `
brine-run cache.grains web1
brine-run cache.clear_mine 'web*'`,
  guide: 'mine.md#on-the-master',
  differences: [
    'If the target needs grains or pillar that the master lacks for a minion, that minion is left out, with a warning. Salt includes it.',
  ],
};

const everyoneUnlessTargeted = { ...targeting, tgt: targeting.tgt.default('*') };

/** A mapping of each minion to what `read` finds, or else to an empty mapping. */
async function byMinion(
  ids: readonly string[],
  read: (ids: string[]) => Promise<ReadonlyMap<string, Stored | Uint8Array | null | undefined>>,
): Promise<RunnerResult> {
  const all: Stored = new Map();
  for (const batch of batches(ids)) {
    const found = await read(batch);
    for (const id of batch) all.set(id, found.get(id) ?? new Map());
    await nextTurn();
  }
  return { stored: encode(all) };
}

const cached = (
  column: 'grains' | 'pillar',
  args: typeof targeting | typeof everyoneUnlessTargeted,
): RunnerDefinition =>
  defineRunner({
    summary: `Return the ${column} that the master last stored for each minion that matches.`,
    args,
    effect: 'reads-minion-data',
    run: async (given, context) =>
      byMinion(await targeted(given, context), async (ids) => {
        const minions = await readMinions(context.store.db, ids, [column]);
        const found = new Map(minions.map((minion) => [minion.id, minion[column]]));
        const { id = '', grains: own } = context.reader ?? {};
        return column === 'grains' && own ? found.set(id, encode(own)) : found;
      }),
  });

export const grains = cached('grains', targeting);
export const pillar = cached('pillar', everyoneUnlessTargeted);

export const mine = defineRunner({
  summary: 'Return all the mine entries of each minion that matches.',
  args: everyoneUnlessTargeted,
  differences: [
    'An entry with `allow_tgt` is returned as its plain value. Salt returns a wrapper with the value under `__data__`.',
  ],
  effect: 'reads-minion-data',
  async run(args, context) {
    const { store, config, log, reader } = context;
    const access = new Access(store.db, config.nodegroups);
    const warn = (text: string): void => warnOnce(log, `cache.mine: ${text}`);
    return byMinion(await targeted(args, context), async (ids) => {
      const rows = (await readMine(store.db, ids)).sort((a, b) => compareText(a.name, b.name));
      const mines = new Map<string, Stored>();
      for (const { minion, name, value } of reader
        ? await access.visible(rows, reader, warn)
        : rows)
        if (value) remembered(mines, minion, (): Stored => new Map()).set(name, value);
      return mines;
    });
  },
});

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

const NEEDS_TARGET = 'Leaving out the target is an error. Salt returns False.';

const clearing = (what: string, ...steps: Clear[]): RunnerDefinition =>
  defineRunner({
    summary: `Remove the stored ${what} of the minions that match. A minion stores grains and pillar again at its next pillar refresh, and mine entries at its next mine update.`,
    args: targeting,
    differences: [NEEDS_TARGET],
    effect: 'changes',
    run: (args, context) => clear(args, context, steps),
  });

export const clear_grains = clearing('grains', itsGrains);
export const clear_pillar = clearing('pillar', itsPillar);
export const clear_mine = clearing('mine entries', removeMine);
export const clear_all = clearing(
  'grains, pillar and mine entries',
  itsGrains,
  itsPillar,
  removeMine,
);

export const clear_mine_func = defineRunner({
  summary: 'Remove one entry from the mine of the minions that match.',
  args: {
    ...targeting,
    clear_mine_func_flag: scalarText
      .pipe(mineName)
      .describe('The name of the entry, such as `network.ip_addrs`.'),
  },
  differences: [NEEDS_TARGET],
  effect: 'changes',
  run: (args, context) =>
    clear(args, context, [(db, ids) => removeMine(db, ids, [args.clear_mine_func_flag])]),
});
