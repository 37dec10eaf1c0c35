import { BrineError } from '../../errors/error.ts';
import { didYouMean } from '../../errors/suggest.ts';
import type { Value } from '../../values/value.ts';
import { type Builtin, type Builtins, define } from '../python/signature.ts';
import { DATA_FILTERS } from '../salt/data-filters.ts';
import { NETWORK_FILTERS } from '../salt/network-filters.ts';
import { REGEX_FILTERS, REGEX_TESTS } from '../salt/regex-filters.ts';
import { SERIALIZER_FILTERS } from '../salt/serializer-filters.ts';
import { HTML_FILTERS } from './html.ts';
import { NUMBER_FILTERS } from './numbers.ts';
import { selectionFilters } from './selection.ts';
import { SEQUENCE_FILTERS } from './sequences.ts';
import { TESTS } from './tests.ts';
import { TEXT_FILTERS } from './text.ts';

function tableOf<Result>(
  ...groups: Builtins<Value, Result>[]
): Map<string, Builtin<Value, Result>> {
  return new Map(groups.flatMap((group) => Object.entries(group)));
}

const filters = tableOf(
  TEXT_FILTERS,
  HTML_FILTERS,
  NUMBER_FILTERS,
  SEQUENCE_FILTERS,
  selectionFilters(findFilter, findTest),
  SERIALIZER_FILTERS,
  REGEX_FILTERS,
  DATA_FILTERS,
  NETWORK_FILTERS,
);

const tests: Map<string, Builtin<Value, boolean>> = tableOf(TESTS, REGEX_TESTS, {
  filter: define('', (name) => typeof name === 'string' && filters.has(name)),
  test: define('', (name) => typeof name === 'string' && tests.has(name)),
});

function find<T>(kind: string, table: ReadonlyMap<string, T>, name: string): T {
  const found = table.get(name);
  if (found) return found;
  throw new BrineError(`no ${kind} named '${name}'${didYouMean(name, table.keys())}`);
}

export function findFilter(name: string): Builtin {
  return find('filter', filters, name);
}

export function findTest(name: string): Builtin<Value, boolean> {
  return find('test', tests, name);
}
