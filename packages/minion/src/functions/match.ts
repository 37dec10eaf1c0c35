import { BrineError } from '@brine/common/errors/error.ts';
import { warnOnce } from '@brine/common/log/log.ts';
import { TooCostly } from '@brine/common/regex/cost.ts';
import { restArguments } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { BadTarget } from '@brine/common/targeting/compound.ts';
import { matchesTarget } from '@brine/common/targeting/matcher.ts';
import type { TargetType } from '@brine/common/targeting/target-types.ts';
import { merge } from '@brine/common/values/merge.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, flag, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { defineFunction, type FunctionDefinition } from '../define/define-function.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Test whether this minion matches a target, the expression that selects minions for a job. Templates use these to branch by host.',
  example: `
brine '*' match.glob 'web*'
brine '*' match.compound 'G@os:Debian and not web1'`,
  guide: 'cli.md#targets',
};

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

const minion_id = scalarText
  .optional()
  .describe(
    "An id to match in place of this minion's own. Grains, addresses and pillar are still this minion's.",
  );
const tgt_type = scalarText
  .default('compound')
  .describe('How to read the targets, such as `glob`, `list`, `grain` or `compound`.');

const byId = (type: TargetType, what: string, target: string): FunctionDefinition =>
  defineFunction({
    summary: `Return whether this minion matches ${what}.`,
    args: {
      tgt: takes(type === 'list' ? 'text or a list' : 'text', anyValue.describe(target)),
      minion_id,
    },
    effect: 'pure',
    run: (args, context) => matches(context, args.tgt, type, args),
  });

const byData = (type: TargetType, what: string, target: string): FunctionDefinition =>
  defineFunction({
    summary: `Return whether this minion matches ${what}.`,
    args: {
      tgt: takes('text', anyValue.describe(target)),
      delimiter: scalarText
        .default(':')
        .describe('The text that separates the keys in `tgt` from each other and from the value.'),
    },
    effect: 'pure',
    run: (args, context) => matches(context, args.tgt, type, args),
  });

export const glob = byId('glob', 'a glob of ids', 'The glob, such as `web*`.');
export const list = byId('list', 'a list of ids', 'The ids, as a list or with commas: `web1,db1`.');
export const pcre = byId(
  'pcre',
  'a regular expression of ids',
  'The expression, such as `web\\d+`. It must match from the start of the id.',
);
export const compound = byId(
  'compound',
  'a compound target',
  'Targets joined by `and`, `or` and `not`, such as `G@role:web and not web1`.',
);
export const ipcidr: FunctionDefinition = {
  ...byId(
    'ipcidr',
    'an IP address or network',
    'The address or network, such as `192.0.2.0/24`. It is compared with the grains `ipv4` and `ipv6`.',
  ),
  differences: [
    'A target that is not an address or network gives False. Salt gives an empty list.',
  ],
};
const byGrain = byData(
  'grain',
  'a glob on a grain',
  'The grain and a glob of its value, such as `os:Deb*`.',
);
export const grain_pcre = byData(
  'grain_pcre',
  'a regular expression on a grain',
  'The grain and an expression for its value, such as `os:(Debian|Ubuntu)`.',
);
const byPillar = byData(
  'pillar',
  'a glob on a pillar value',
  'The pillar key and a glob of its value, such as `app:stage:live*`.',
);
export const pillar_pcre = byData(
  'pillar_pcre',
  'a regular expression on a pillar value',
  'The pillar key and an expression for its value, such as `app:stage:(live|test)`.',
);
export { byGrain as grain, byPillar as pillar };

export const filter_by = defineFunction({
  summary:
    'Return the entry of a lookup table that suits this minion, chosen by target. The result is None if no entry fits.',
  args: {
    lookup: mapping.describe(
      "The table, such as `{'web*': 80, 'db*': 5432}`. The first key that matches this minion is chosen.",
    ),
    tgt_type,
    minion_id,
    merge: mapping
      .optional()
      .describe(
        'Values to merge over the entry that matched, at every depth. They are not merged over the default entry.',
      ),
    merge_lists: flag
      .default(false)
      .describe(
        "Where the entry and `merge` both have a list, join the two instead of replacing the entry's.",
      ),
    default: anyValue
      .default('default')
      .describe('The key of the entry to return when no key matches.'),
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
  summary: 'Return a list of the groups that this minion belongs to, or None if there are none.',
  args: {
    lookup: mapping.describe(
      "The targets of each group, such as `{front: ['web*', 'lb*'], back: ['db*']}`.",
    ),
    tgt_type,
    minion_id,
  },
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
  summary: 'Return the value that follows the first target that this minion matches.',
  args: {
    args: restArguments.describe(
      "Targets and values in turn, and last the value for no match, such as `'web*' 80 'db*' 5432 0`.",
    ),
    tgt_type,
    minion_id,
  },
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
