import { BrineError } from '@brine/common/errors/error.ts';
import { decodeStored } from '@brine/common/mine/answer.ts';
import { checkMineSize, type MineEntry, type MineQuestion } from '@brine/common/protocol/mine.ts';
import { mapping } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { CallRunner, Context, MasterRequests } from '../../define/context.ts';

/** Where the mine is stored: on the master, or in a masterless minion's file. */
export interface MineStore {
  get(question: MineQuestion): Promise<Dict>;
  /** Stores entries beside the others, or with `clear` in their place. One that failed keeps its value. */
  store(entries: MineEntry[], clear: boolean): Promise<unknown>;
  delete(name: string): Promise<unknown>;
}

function throughMaster(master: MasterRequests, { pillar, log }: Context): MineStore {
  // Compile pillar first: mine targets match the grains and pillar that a compile stores.
  const known = (): Promise<Dict> => pillar.current();
  return {
    async get(question) {
      await known();
      const { data, warnings } = await master.ask('readMine', question);
      for (const warning of warnings) log.warn(warning);
      return mapping.parse(decodeStored(data));
    },
    async store(entries, clear) {
      checkMineSize(entries);
      if (entries.length > 0) await known();
      return master.ask('storeMine', { entries, clear });
    },
    delete: (name) => master.ask('deleteMine', { name }),
  };
}

function onMaster(runner: CallRunner): MineStore {
  const refuse = (): Promise<never> =>
    Promise.reject(new BrineError('only a minion can change its mine, and this is the master'));
  return {
    get: async ({ target, type, names, grouped }) =>
      mapping.parse(
        await runner('mine.get', [target, grouped ? names : names.join(), type], new Dict()),
      ),
    store: refuse,
    delete: refuse,
  };
}

export async function mineStoreOf(context: Context): Promise<MineStore> {
  if (context.onMaster?.runner) return onMaster(context.onMaster.runner);
  if (context.master) return throughMaster(context.master, context);
  // An empty answer here would quietly drop every other host from a generated config.
  if (context.onMaster) throw new BrineError('the mine cannot be read here');
  return (await import('./local.ts')).localMine(context);
}
