import { setImmediate as nextTurn } from 'node:timers/promises';
import { batches } from '@brine/common/async/batches.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { warnOnce, type Log } from '@brine/common/log/log.ts';
import { decodeStored, type Stored } from '@brine/common/mine/answer.ts';
import { questionArguments, questionOf, targetArgument } from '@brine/common/mine/question.ts';
import { encode } from '@brine/common/protocol/codec.ts';
import type { Arguments, Parameters } from '@brine/common/registry/bind-arguments.ts';
import { bindCall } from '@brine/common/registry/bind-call.ts';
import { compileTarget } from '@brine/common/targeting/matcher.ts';
import { someOf } from '@brine/common/text/some-of.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { remembered } from '@brine/common/values/remember.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import type { Dict, Value } from '@brine/common/values/value.ts';
import { select } from '../minions/targets.ts';
import { Access, readerMatches, type Reader } from '../services/mine/access.ts';
import { mineOf } from '../services/mine/mine.ts';
import { allKeys } from '../store/keys.ts';
import { readMine } from '../store/mine.ts';
import { readMinions } from '../store/minions.ts';
import type { Store } from '../store/store.ts';
import { defineRunner, type RunnerDefinition } from './define.ts';

export interface Source {
  readonly store: Store;
  readonly config: MasterConfig;
  readonly log: Log;
  /** The minion whose pillar is being compiled, if any. */
  readonly reader?: Reader;
}

/** A runner that only reads the store. Its answer is an encoded `Stored`. */
interface ReadOnly<P extends Parameters = Parameters> {
  readonly summary: string;
  readonly args: P;
  read(args: Arguments<P>, source: Source): Promise<Uint8Array>;
}

const readOnly = <P extends Parameters>(spec: ReadOnly<P>): ReadOnly => spec;

export const targeting = { tgt: targetArgument, tgt_type: scalarText.default('glob') };
const everyoneUnlessTargeted = { ...targeting, tgt: targetArgument.default('*') };

/** The accepted minions that match, in order. */
export async function targeted(
  { tgt, tgt_type }: Arguments<typeof targeting>,
  { store, config, log, reader }: Source,
): Promise<string[]> {
  const matcher = compileTarget(tgt, tgt_type, { nodegroups: config.nodegroups });
  const accepted = (await allKeys(store.db)).filter(({ status }) => status === 'accepted');
  const ids = accepted.map(({ id }) => id).sort(compareText);
  const isChosen = await readerMatches(store.db, matcher, reader);
  const others = isChosen === undefined ? ids : ids.filter((id) => id !== reader?.id);
  const { matched, unjudged } = await select(store.db, matcher, others);
  if (isChosen && reader && others.length < ids.length) matched.push(reader.id);
  if (unjudged.length > 0) {
    const needed = [...matcher.needs].join(' or ');
    warnOnce(
      log,
      `the master lacks the ${needed} of ${someOf(unjudged)}, which '${String(tgt)}' so leaves out`,
    );
  }
  return matched.sort(compareText);
}

/** A mapping of each minion that matches to what `read` finds, or else to an empty mapping. */
async function byMinion(
  ids: readonly string[],
  read: (ids: string[]) => Promise<ReadonlyMap<string, Stored | Uint8Array | null | undefined>>,
): Promise<Uint8Array> {
  const all: Stored = new Map();
  for (const batch of batches(ids)) {
    const found = await read(batch);
    for (const id of batch) all.set(id, found.get(id) ?? new Map());
    await nextTurn();
  }
  return encode(all);
}

const cached = (
  column: 'grains' | 'pillar',
  args: typeof targeting | typeof everyoneUnlessTargeted,
): ReadOnly =>
  readOnly({
    summary: `The ${column} that the master last stored for each minion that matches.`,
    args,
    read: async (given, source) =>
      byMinion(await targeted(given, source), async (ids) => {
        const minions = await readMinions(source.store.db, ids, [column]);
        const found = new Map(minions.map((minion) => [minion.id, minion[column]]));
        const { id = '', grains } = source.reader ?? {};
        return column === 'grains' && grains ? found.set(id, encode(grains)) : found;
      }),
  });

export const READ_ONLY = {
  'mine.get': readOnly({
    summary: 'Entries of the mine by minion, or for several functions by function and then minion.',
    args: questionArguments,
    async read(args, { store, config, log, reader }) {
      const mine = mineOf(store, config.nodegroups);
      const { data, warnings } = await mine.get(questionOf(args), reader);
      for (const warning of warnings) warnOnce(log, warning);
      return data;
    },
  }),
  'cache.grains': cached('grains', targeting),
  'cache.pillar': cached('pillar', everyoneUnlessTargeted),
  'cache.mine': readOnly({
    summary: 'All entries of the mine for each minion that matches.',
    args: everyoneUnlessTargeted,
    async read(args, source) {
      const { store, config, log, reader } = source;
      const access = new Access(store.db, config.nodegroups);
      const warn = (text: string): void => warnOnce(log, `cache.mine: ${text}`);
      return byMinion(await targeted(args, source), async (ids) => {
        const rows = (await readMine(store.db, ids)).sort((a, b) => compareText(a.name, b.name));
        const mines = new Map<string, Stored>();
        for (const { minion, name, value } of reader
          ? await access.visible(rows, reader, warn)
          : rows)
          if (value) remembered(mines, minion, (): Stored => new Map()).set(name, value);
        return mines;
      });
    },
  }),
};

export const asRunner = (runner: ReadOnly): RunnerDefinition =>
  defineRunner({
    summary: runner.summary,
    args: runner.args,
    run: async (args, context) => ({ value: decodeStored(await runner.read(args, context)) }),
  });

/** What a template in a worker gets of `saltutil.runner`, encoded. */
export function runForTemplate(
  { name, args, kwargs }: { name: string; args: Value[]; kwargs: Dict },
  source: Source,
): Promise<Uint8Array> {
  const runner = new Map(Object.entries(READ_ONLY)).get(name);
  if (!runner) {
    const known = Object.keys(READ_ONLY).join(', ');
    throw new BrineError(`the runner ${name} cannot be called here; these can: ${known}`);
  }
  return runner.read(bindCall(name, runner.args, args, kwargs, source.log), source);
}
