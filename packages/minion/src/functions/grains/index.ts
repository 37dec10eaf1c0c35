import { restArguments } from '@brine/common/registry/bind-arguments.ts';
import { compareText } from '@brine/common/values/compare.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import { str } from '@brine/common/values/repr.ts';
import { anyValue, flag, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { traverse } from '@brine/common/values/traverse.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { defineFunction, type FunctionTraits } from '../../define/define-function.ts';
import { explainGrain } from '../../grains/explain.ts';
import { filterBy, filterOptions } from '../filter-by.ts';

export * from './writers.ts';

export const traits: FunctionTraits = { changesMinion: true, setsGrains: 'itself' };

const delimiter = scalarText.default(':');
const sanitize = flag.default(false);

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
  summary: 'A grain, or `default` if it is not set. `a:b` looks inside `a`.',
  args: { key: anyValue, default: anyValue.default(''), delimiter, ordered: flag.optional() },
  effect: 'pure',
  run: async (args, { grains }) =>
    lookUp(await grains.current(), args.key, args.default, args.delimiter),
});

export { get as fetch };

export const item = defineFunction({
  summary: 'The named grains, as a mapping.',
  args: { keys: restArguments, default: anyValue.default(''), delimiter, sanitize },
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
  summary: "All grains. `sanitize` masks the host's names and serial number.",
  args: { sanitize },
  effect: 'pure',
  async run(args, { grains }) {
    const all = deepCopy(await grains.current());
    return args.sanitize ? sanitized(all) : all;
  },
});

export const ls = defineFunction({
  summary: 'The names of all grains, sorted.',
  args: {},
  effect: 'pure',
  run: async (_, { grains }) =>
    [...(await grains.current()).keys()].sort((a, b) => compareText(str(a), str(b))),
});

export const has_value = defineFunction({
  summary: 'Whether a grain is set, even to an empty or false value.',
  args: { key: anyValue },
  effect: 'pure',
  run: async ({ key }, { grains }) => traverse(await grains.current(), key) !== undefined,
});

export const equals = defineFunction({
  summary: 'Whether a grain, as text, is `value`.',
  args: { key: anyValue, value: anyValue },
  effect: 'pure',
  run: async ({ key, value }, { grains }) =>
    str(lookUp(await grains.current(), key, '')) === str(value),
});

export const filter_by = defineFunction({
  summary: 'The entry of a table whose key matches a grain, over `base` and under `merge`.',
  args: { lookup_dict: mapping, grain: anyValue.default('os_family'), ...filterOptions },
  effect: 'pure',
  async run(args, context) {
    const data = await context.grains.current();
    return filterBy(args.lookup_dict, { kind: 'grain', data, key: args.grain }, args, context);
  },
});

export const explain = defineFunction({
  summary: "A grain's value, and each layer that set it, lowest first, with file and line.",
  args: { key: scalarText, delimiter },
  effect: 'reads-host',
  run: (args, context) => explainGrain(context, args.key.split(args.delimiter)),
});
