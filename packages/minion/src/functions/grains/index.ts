import { restArguments } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import { str } from '@brine/common/values/repr.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, flag, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { traverse } from '@brine/common/values/traverse.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { defineFunction, type FunctionTraits } from '../../define/define-function.ts';
import { explainGrain } from '../../grains/explain.ts';
import { filterBy, filterOptions } from '../filter-by.ts';

export * from './writers.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Read and change grains, the facts that a minion reports about itself, such as its operating system or role.',
  example: `
brine '*' grains.item os osrelease
brine web1 grains.setval rack 12
brine web1 grains.explain rack`,
  guide: 'grains.md',
  differences: [
    "A write fails, changes nothing and says why, if the minion's config or `grains_blacklist` would hide it, or if it removes a grain that does not come from the grains file. Salt reports success.",
  ],
};

export const traits: FunctionTraits = { changesMinion: true, setsGrains: 'itself' };

const delimiter = scalarText
  .default(':')
  .describe("The text that separates the levels of a nested grain's name.");
const fallback = anyValue.default('').describe('The value to return for a grain that is not set.');
const sanitize = flag
  .default(false)
  .describe(
    "Replace the minion's id, its host and domain names, and the end of its serial number with placeholders.",
  );

/** Returns a copy, so that a template cannot mutate the grains. */
function lookUp(grains: Dict, key: Value, fallback: Value, separator?: string): Value {
  const found = traverse(grains, key, separator);
  return found === undefined ? fallback : deepCopy(found);
}

const PLACEHOLDERS = new Map([
  ['id', 'MINION.DOMAINNAME'],
  ['fqdn', 'MINION.DOMAINNAME'],
  ['domain', 'DOMAINNAME'],
  ['host', 'MINION'],
  ['localhost', 'MINION'],
  ['nodename', 'MINION'],
]);

function sanitized(grains: Dict): Dict {
  for (const [key, text] of PLACEHOLDERS) if (grains.has(key)) grains.set(key, text);
  const serial = grains.get('serialnumber');
  if (typeof serial !== 'string') return grains;
  const shown = serial.slice(0, Math.floor(serial.length * 0.75));
  return grains.set('serialnumber', shown.padEnd(serial.length, 'X'));
}

export const get = defineFunction({
  summary: 'Return the value of one grain.',
  args: {
    key: takes(
      'text',
      anyValue.describe(
        'The grain to read. `rack:row` means the key `row` inside the grain `rack`.',
      ),
    ),
    default: fallback,
    delimiter,
    ordered: flag.optional().describe('Ignored, as mappings always keep their order.'),
  },
  effect: 'pure',
  run: async (args, { grains }) =>
    lookUp(await grains.current(), args.key, args.default, args.delimiter),
});

export { get as fetch };

export const item = defineFunction({
  summary: 'Return some grains, as a mapping by name.',
  args: {
    keys: restArguments.describe('The grains to read, such as `os` and `rack:row`.'),
    default: fallback,
    delimiter,
    sanitize,
  },
  effect: 'pure',
  async run(args, context) {
    const grains = await context.grains.current();
    const found = new Dict(
      args.keys.map((key) => [key, lookUp(grains, key, args.default, args.delimiter)] as const),
    );
    return args.sanitize ? sanitized(found) : found;
  },
});

export const items = defineFunction({
  summary: 'Return all grains, as a mapping by name.',
  args: { sanitize },
  effect: 'pure',
  async run(args, { grains }) {
    const all = deepCopy(await grains.current());
    return args.sanitize ? sanitized(all) : all;
  },
});

export const ls = defineFunction({
  summary: 'Return the names of all top-level grains, sorted.',
  args: {},
  effect: 'pure',
  run: async (_, { grains }) =>
    [...(await grains.current()).keys()].sort((a, b) => compareText(str(a), str(b))),
});

export const has_value = defineFunction({
  summary: 'Return whether a grain is set, even to an empty or false value.',
  args: {
    key: takes('text', anyValue.describe('The grain to look for, such as `rack` or `rack:row`.')),
  },
  effect: 'pure',
  run: async ({ key }, { grains }) => traverse(await grains.current(), key) !== undefined,
});

export const equals = defineFunction({
  summary: 'Return whether a grain has a given value.',
  args: {
    key: takes(
      'text',
      anyValue.describe(
        'The grain to compare, such as `os` or `rack:row`. One that is not set counts as empty text.',
      ),
    ),
    value: anyValue.describe(
      "The value to expect. Both sides are compared as text, so `4` equals `'4'`.",
    ),
  },
  effect: 'pure',
  run: async ({ key, value }, { grains }) =>
    str(lookUp(await grains.current(), key, '')) === str(value),
});

export const filter_by = defineFunction({
  summary:
    'Return the entry of a lookup table that suits this minion, chosen by a grain. The result is None if no entry fits.',
  args: {
    lookup_dict: mapping.describe(
      'The table, such as `{Debian: apache2, RedHat: httpd}`. The first key that equals the grain, or matches it as a glob, is chosen.',
    ),
    grain: takes(
      'text',
      anyValue
        .default('os_family')
        .describe(
          'The grain to choose by, such as `os` or `rack:row`. If it is a list, its items are tried in order.',
        ),
    ),
    ...filterOptions,
  },
  effect: 'pure',
  async run(args, context) {
    const data = await context.grains.current();
    return filterBy(args.lookup_dict, { kind: 'grain', data, key: args.grain }, args, context);
  },
});

export const explain = defineFunction({
  summary:
    'Show where a grain comes from: its value, and each source that set it, with file and line. The last source listed wins.',
  args: {
    key: scalarText.describe('The grain to explain, such as `role` or `rack:row`.'),
    delimiter,
  },
  effect: 'reads-host',
  run: (args, context) => explainGrain(context, args.key.split(args.delimiter)),
});
