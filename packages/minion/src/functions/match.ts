import { BrineError } from '@brine/common/errors/error.ts';
import { warnOnce } from '@brine/common/log/log.ts';
import { TooCostly } from '@brine/common/regex/cost.ts';
import { restArguments } from '@brine/common/registry/bind-arguments.ts';
import { BadTarget } from '@brine/common/targeting/compound.ts';
import { matchesTarget } from '@brine/common/targeting/matcher.ts';
import type { TargetType } from '@brine/common/targeting/target-types.ts';
import { merge } from '@brine/common/values/merge.ts';
import { anyValue, flag, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { defineFunction, type FunctionDefinition } from '../define/define-function.ts';

function matches(
  { id, grains, pillar, config, log }: Context,
  target: Value,
  type: string,
  { minion_id = id, delimiter }: { minion_id?: string; delimiter?: string },
): Promise<boolean> {
  const minion = { id: minion_id, grains: () => grains.current(), pillar: () => pillar.current() };
  return matchesTarget(target, type, minion, { nodegroups: config.nodegroups, delimiter }).catch(
    (error: unknown) => {
      if (!(error instanceof BadTarget) || error.cause instanceof TooCostly) throw error;
      warnOnce(log, `${error.message}, so it matches nothing`);
      return false;
    },
  );
}

const minion_id = scalarText.optional();
const tgt_type = scalarText.default('compound');

const byId = (type: TargetType, what: string): FunctionDefinition =>
  defineFunction({
    summary: `Whether this minion matches ${what}.`,
    args: { tgt: anyValue, minion_id },
    effect: 'pure',
    run: (args, context) => matches(context, args.tgt, type, args),
  });

const byData = (type: TargetType, what: string): FunctionDefinition =>
  defineFunction({
    summary: `Whether this minion matches ${what}.`,
    args: { tgt: anyValue, delimiter: scalarText.default(':') },
    effect: 'pure',
    run: (args, context) => matches(context, args.tgt, type, args),
  });

export const glob = byId('glob', 'a glob of ids');
export const list = byId('list', 'a list of ids');
export const pcre = byId('pcre', 'a regular expression on its id');
export const compound = byId('compound', 'a compound target');
export const ipcidr = byId('ipcidr', 'an address or a network');
const byGrain = byData('grain', '`grain:glob`');
export const grain_pcre = byData('grain_pcre', '`grain:regex`');
const byPillar = byData('pillar', '`key:glob` in its pillar');
export const pillar_pcre = byData('pillar_pcre', '`key:regex` in its pillar');
export { byGrain as grain, byPillar as pillar };

export const filter_by = defineFunction({
  summary: 'The value of the first key of `lookup` that, as a target, matches this minion.',
  args: {
    lookup: mapping,
    tgt_type,
    minion_id,
    merge: mapping.optional(),
    merge_lists: flag.default(false),
    default: anyValue.default('default'),
  },
  effect: 'pure',
  async run(args, context) {
    for (const [target, value] of args.lookup) {
      if (!(await matches(context, target, args.tgt_type, args))) continue;
      if (!args.merge?.size) return value;
      if (value === null) return args.merge;
      if (!(value instanceof Dict)) throw new BrineError('merge needs the entry to be a mapping');
      return merge(value, args.merge, 'recurse', { lists: args.merge_lists });
    }
    return args.lookup.get(args.default) ?? null;
  },
});

export const search_by = defineFunction({
  summary: 'The keys of `lookup` whose list of targets has one that matches this minion, or None.',
  args: { lookup: mapping, tgt_type, minion_id },
  effect: 'pure',
  async run(args, context) {
    const found: Value[] = [];
    for (const [key, targets] of args.lookup) {
      for (const target of [targets].flat()) {
        if (await matches(context, target, args.tgt_type, args)) found.push(key);
      }
    }
    return found.length > 0 ? found : null;
  },
});

export const ifelse = defineFunction({
  summary: 'Of pairs of a target and a value, the first value whose target matches; else the last.',
  args: { args: restArguments, tgt_type, minion_id },
  effect: 'pure',
  async run({ args, ...options }, context) {
    if (args.length % 2 === 0)
      throw new BrineError('give pairs of target and value, then a default');
    for (let i = 0; i + 1 < args.length; i += 2) {
      if (await matches(context, args[i] ?? null, options.tgt_type, options))
        return args[i + 1] ?? null;
    }
    return args.at(-1) ?? null;
  },
});
