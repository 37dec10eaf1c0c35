import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { otherKeywords, restArguments } from '@brine/common/api/bind-arguments.ts';
import { BrineError, unlessMissing } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { withLock } from '@brine/common/files/lock.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import { str } from '@brine/common/values/repr.ts';
import { anyValue, flag, mapping, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { invoke } from '../api/call.ts';
import type { Context } from '../api/context.ts';
import { defineFunction } from '../api/define-function.ts';
import { splitArguments } from '../api/split-arguments.ts';
import { minionMatches } from '../engine/compile/top.ts';

/** Who else may read an entry, which means nothing where no other minion can ask. */
const ACCESS_KEYS = ['allow_tgt', 'allow_tgt_type'];

function minePath({ opts, config }: Context): string {
  // An empty answer here would quietly drop every other host from a generated config.
  if (opts.get('file_client') !== 'local' || opts.get('__cli') === 'salt-master') {
    throw new BrineError('the master has no mine yet: it works only on a masterless minion');
  }
  return join(config.cachedir, 'mine');
}

async function readMine(path: string): Promise<Dict> {
  const bytes = unlessMissing(() => readFileSync(path));
  if (!bytes) return new Dict();
  const { decode } = await import('@brine/common/protocol/codec.ts');
  const stored = decode(bytes);
  if (stored instanceof Dict) return stored;
  throw new BrineError(`${path} is damaged; mine.flush starts it afresh`);
}

/** Stores `entries` over the others, or with `keeps` false in their place. Undefined removes one. */
async function store(
  path: string,
  entries: Iterable<readonly [Value, Value | undefined]>,
  keeps = true,
): Promise<true> {
  const { encode } = await import('@brine/common/protocol/codec.ts');
  await withLock(`${path}.lock`, async () => {
    const mine = keeps ? await readMine(path) : new Dict();
    for (const [name, value] of entries) {
      if (value === undefined) mine.delete(name);
      else mine.set(name, value);
    }
    await writeAtomic(path, encode(mine), { mode: 0o600 });
  });
  return true;
}

async function collect(context: Context, name: string, args: Value[], given: Dict): Promise<Value> {
  const kwargs = new Dict(given);
  const fun = str(kwargs.get('mine_function') ?? name);
  for (const key of ['mine_function', ...ACCESS_KEYS]) kwargs.delete(key);
  return deepCopy((await invoke(context, fun, args, kwargs)).value);
}

async function configured({ config, pillar }: Context): Promise<Dict> {
  const inPillar = mapping.safeParse((await pillar.current()).get('mine_functions')).data;
  return new Dict([...config.mine_functions, ...(inPillar ?? [])]);
}

export const get = defineFunction({
  summary: "Entries of the mine by minion. Without a master, it holds only this minion's own.",
  args: {
    tgt: anyValue,
    fun: anyValue,
    tgt_type: scalarText.default('glob'),
    exclude_minion: flag.default(false),
  },
  effect: 'reads-host',
  async run({ tgt, fun, tgt_type, exclude_minion }, context) {
    const mine = await readMine(minePath(context));
    if (exclude_minion || !(await minionMatches(context, tgt, tgt_type))) return new Dict();
    const names = Array.isArray(fun) ? fun : str(fun).split(',');
    const found = new Dict();
    for (const name of names) {
      const value = mine.get(name);
      if (value !== undefined) found.set(name, new Dict([[context.id, value]]));
    }
    return Array.isArray(fun) || names.length > 1 ? found : (found.get(str(fun)) ?? new Dict());
  },
});

export const update = defineFunction({
  summary: 'Run the `mine_functions` of the config and pillar, and store what they give.',
  args: {
    clear: flag.default(false),
    mine_functions: mapping
      .or(oneOrMany(scalarText).transform((names) => new Dict(names.map((name) => [name, null]))))
      .optional(),
  },
  effect: 'changes-host',
  async run({ clear, mine_functions }, context) {
    const path = minePath(context);
    const wanted = mine_functions?.size ? mine_functions : await configured(context);
    if (wanted.size === 0) return null;
    const entries = new Dict();
    for (const [name, definition] of wanted) {
      const { args, kwargs } = splitArguments(definition);
      try {
        entries.set(name, await collect(context, str(name), args, kwargs));
      } catch (error) {
        if (!(error instanceof BrineError)) throw error;
        context.log.error(`mine.update: ${str(name)}: ${error.message}`);
      }
    }
    return store(path, entries, !clear);
  },
});

export const send = defineFunction({
  summary: 'Run one function, or the `mine_function` given, and store its answer under `name`.',
  args: { name: scalarText, args: restArguments, kwargs: otherKeywords },
  effect: 'changes-host',
  run: async ({ name, args, kwargs }, context) =>
    store(minePath(context), [[name, await collect(context, name, args, kwargs)]]),
});

const remove = defineFunction({
  summary: "Remove one of this minion's entries from the mine.",
  args: { fun: scalarText },
  effect: 'changes-host',
  run: ({ fun }, context) => store(minePath(context), [[fun, undefined]]),
});
export { remove as delete };

export const flush = defineFunction({
  summary: "Remove all of this minion's entries from the mine.",
  args: {},
  effect: 'changes-host',
  run: (_, context) => store(minePath(context), [], false),
});
