import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import { questionArguments, questionOf } from '@brine/common/mine/question.ts';
import { encode } from '@brine/common/protocol/codec.ts';
import { mineName, type MineEntry } from '@brine/common/protocol/mine.ts';
import { otherKeywords, restArguments } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { flag, mapping, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { dict, Dict } from '@brine/common/values/value.ts';
import { invoke } from '../../define/call.ts';
import type { Context } from '../../define/context.ts';
import { defineFunction, type FunctionTraits } from '../../define/define-function.ts';
import { mineFunctions } from '../../define/mine/configured.ts';
import { definitionOf, writtenDefinition, type Definition } from '../../define/mine/definition.ts';
import { mineStoreOf } from './mine-store.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Share data between minions through the mine, where the master keeps what some functions returned on each minion.',
  example: `
brine '*' mine.send network.ip_addrs
brine db1 mine.get 'web*' network.ip_addrs`,
  guide: 'mine.md',
  differences: [
    "`mine.send`, `mine.update`, `mine.delete` and `mine.flush` return once the master has stored the change, and work from `brine-call` alone. In Salt they return earlier, and need the minion's daemon.",
  ],
};

export const traits: FunctionTraits = { changesMinion: true };

async function collect(context: Context, definition: Definition): Promise<MineEntry> {
  const { name, aliased, args, kwargs, allow } = definition;
  const { value } = await invoke(context, aliased ?? name, args, kwargs);
  return { name, allow, value: encode(value) };
}

export const get = defineFunction({
  summary:
    'Return an entry of the mine for each minion that matches, as `{id: value}`. For several names it returns `{name: {id: value}}`.',
  args: {
    ...questionArguments,
    exclude_minion: flag.default(false).describe('Leave the asking minion out of the answer.'),
  },
  differences: [
    'Minions come in the order of their ids, and names in the order asked. In Salt the order varies.',
    '`exclude_minion` also works without a master. Salt ignores it there.',
  ],
  effect: 'reads-host',
  readsFleet: true,
  async run(args, context) {
    const found = await (await mineStoreOf(context)).get(questionOf(args));
    if (!args.exclude_minion) return found;
    if (!args.fun.grouped) found.delete(context.id);
    for (const [name, group] of args.fun.grouped ? found : []) {
      if (group instanceof Dict && group.delete(context.id) && group.size === 0) found.delete(name);
    }
    return found;
  },
});

export const update = defineFunction({
  summary:
    "Run the minion's mine functions now, and store their results. It returns True, or None if there are no functions. If one fails, the others are stored and the call fails.",
  args: {
    clear: flag.default(false).describe("Also remove this minion's other entries."),
    mine_functions: takes(
      'mapping, or a list of names',
      mapping
        .or(oneOrMany(scalarText).transform((names) => new Dict(names.map((name) => [name, null]))))
        .optional()
        .describe(
          'Functions to run in place of those in the config and pillar, written like the setting `mine_functions`.',
        ),
    ),
  },
  differences: [
    'A mine function that fails or does not exist fails the call and keeps its last value, even with `clear=True`. Readers are warned that the value is old or absent. Salt logs the failure and returns True.',
    'If pillar does not render, the call fails, unless the daemon holds a good copy. Salt goes on with what rendered.',
    "`clear=True` with no mine functions removes all of the minion's entries. In Salt it does nothing.",
  ],
  effect: 'changes-host',
  async run({ clear, mine_functions }, context) {
    const store = await mineStoreOf(context);
    const wanted = mine_functions?.size ? mine_functions : await configured(context);
    if (wanted.size === 0 && !clear) return null;
    const entries: MineEntry[] = [];
    const faults: string[] = [];
    for (const [key, written] of wanted) {
      const definition = writtenDefinition(key, written, context.log);
      const { name, allow } = definition;
      const failed = (error: unknown): MineEntry => {
        faults.push(`${name}: ${messageOf(error)}`);
        return { name, allow, value: null };
      };
      entries.push(await collect(context, definition).catch(failed));
    }
    await store.store(entries, clear);
    if (faults.length === 0) return true;
    throw new BrineError(
      ['These mine functions failed, and keep their last values:', ...faults].join('\n'),
    );
  },
});

const configured = async ({ config, pillar }: Context): Promise<Dict> =>
  mineFunctions(config, await pillar.current());

/** Fills in what `mine_functions` has under that name: the function of an alias, and who may read. */
async function toSend(context: Context, asked: Definition): Promise<Definition> {
  const written = (await configured(context)).get(asked.name);
  if (written === undefined) return asked;
  const known = writtenDefinition(asked.name, written, context.log);
  const allow = asked.allow ?? known.allow;
  if (asked.aliased !== undefined || known.aliased === undefined) return { ...asked, allow };
  const args = asked.args.length > 0 ? asked.args : known.args;
  return { ...known, allow, args, kwargs: new Dict([...known.kwargs, ...asked.kwargs]) };
}

export const send = defineFunction({
  summary: 'Run one function, store its result in the mine, and return True.',
  args: {
    name: scalarText.describe(
      'The name of the entry. It is also the function to run, unless `mine_function` or an alias in `mine_functions` names another.',
    ),
    args: restArguments.describe('The positional arguments of the function.'),
    kwargs: otherKeywords.describe(
      'The keyword arguments of the function, except for three: `mine_function` names the function, and `allow_tgt` with `allow_tgt_type` says which minions may read the entry.',
    ),
  },
  differences: [
    'A function that fails or does not exist fails the call. Salt logs that and returns False.',
    "For a name in `mine_functions`, it runs the function of the alias and keeps the entry's `allow_tgt`. Salt needs a function of that name, and drops `allow_tgt`.",
  ],
  effect: 'changes-host',
  async run({ name, args, kwargs }, context) {
    const store = await mineStoreOf(context);
    const definition = await toSend(context, definitionOf(name, args, kwargs));
    await store.store([await collect(context, definition)], false);
    return true;
  },
});

const remove = defineFunction({
  summary: "Remove one of this minion's entries from the mine.",
  args: {
    fun: scalarText.pipe(mineName).describe('The name of the entry, such as `network.ip_addrs`.'),
  },
  effect: 'changes-host',
  run: async ({ fun }, context) => (await mineStoreOf(context)).delete(fun).then(() => true),
});
export { remove as delete };

export const flush = defineFunction({
  summary: "Remove all of this minion's entries from the mine.",
  args: {},
  effect: 'changes-host',
  run: async (_, context) => (await mineStoreOf(context)).store([], true).then(() => true),
});

export const valid = defineFunction({
  summary:
    "Return those of the minion's mine functions that exist, with their arguments, and log an error for each other one. It runs none of them.",
  args: {},
  effect: 'reads-host',
  async run(_, context) {
    const wanted = await configured(context);
    if (wanted.size === 0) return null;
    const found = new Dict();
    for (const [key, written] of wanted) {
      const { name, aliased, args, kwargs } = writtenDefinition(key, written, context.log);
      const keywords = Array.from(kwargs, (pair) => new Dict([pair]));
      if (!(await context.functions.get(aliased ?? name)))
        context.log.error(`mine_functions: ${name}: '${aliased ?? name}' is not available.`);
      else if (aliased) found.set(key, dict({ [aliased]: [...args, ...keywords] }));
      else found.set(key, written instanceof Dict ? kwargs : written);
    }
    return found;
  },
});
