import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import { questionArguments, questionOf } from '@brine/common/mine/question.ts';
import { encode } from '@brine/common/protocol/codec.ts';
import { mineName, type MineEntry } from '@brine/common/protocol/mine.ts';
import { otherKeywords, restArguments } from '@brine/common/registry/bind-arguments.ts';
import { flag, mapping, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { dict, Dict } from '@brine/common/values/value.ts';
import { invoke } from '../../define/call.ts';
import type { Context } from '../../define/context.ts';
import { defineFunction, type FunctionTraits } from '../../define/define-function.ts';
import { mineFunctions } from './configured.ts';
import { definitionOf, writtenDefinition, type Definition } from './definition.ts';
import { mineStoreOf } from './mine-store.ts';

export const traits: FunctionTraits = { changesMinion: true };

async function collect(context: Context, definition: Definition): Promise<MineEntry> {
  const { name, aliased, args, kwargs, allow } = definition;
  const { value } = await invoke(context, aliased ?? name, args, kwargs);
  return { name, allow, value: encode(value) };
}

export const get = defineFunction({
  summary: 'Entries of the mine by minion, or for several functions by function and then minion.',
  args: { ...questionArguments, exclude_minion: flag.default(false) },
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
    'Run the `mine_functions` of the config and pillar, and store what they give. One that fails keeps its last value, and fails the call.',
  args: {
    clear: flag.default(false),
    mine_functions: mapping
      .or(oneOrMany(scalarText).transform((names) => new Dict(names.map((name) => [name, null]))))
      .optional(),
  },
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
  summary: 'Run one function, or the `mine_function` given, and store its answer under `name`.',
  args: { name: scalarText, args: restArguments, kwargs: otherKeywords },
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
  args: { fun: scalarText.pipe(mineName) },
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
  summary: 'The `mine_functions` of the config and pillar whose functions exist. It runs none.',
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
