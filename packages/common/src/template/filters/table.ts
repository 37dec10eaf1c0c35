import { BrineError } from '../../errors/error.ts';
import { didYouMean } from '../../errors/suggest.ts';
import { type Builtin, type Builtins, define } from '../../python/signature.ts';
import type { Value } from '../../values/value.ts';
import { COMBINATION_FILTERS } from '../salt/combination-filters.ts';
import { DATA_FILTERS } from '../salt/data-filters.ts';
import { DATE_FILTERS } from '../salt/date-filters.ts';
import { HASH_FILTERS } from '../salt/hash-filters.ts';
import { HOST_FILTERS, WAITING_FILTERS } from '../salt/host-filters.ts';
import { jsonQuery } from '../salt/json-query.ts';
import { NETWORK_FILTERS } from '../salt/network-filters.ts';
import { REGEX_FILTERS, REGEX_TESTS } from '../salt/regex-filters.ts';
import { SERIALIZER_FILTERS } from '../salt/serializer-filters.ts';
import { SALT_TEXT_FILTERS } from '../salt/text-filters.ts';
import { HTML_FILTERS } from './html.ts';
import { NUMBER_FILTERS } from './numbers.ts';
import { selectionFilters } from './selection.ts';
import { SEQUENCE_FILTERS } from './sequences.ts';
import { TESTS } from './tests.ts';
import { TEXT_FILTERS } from './text.ts';
import { urlize } from './urlize.ts';

function tableOf<Result>(
  ...groups: Builtins<Value, Result>[]
): Map<string, Builtin<Value, Result>> {
  return new Map(groups.flatMap((group) => Object.entries(group)));
}

const filters = tableOf(
  TEXT_FILTERS,
  HTML_FILTERS,
  { urlize },
  NUMBER_FILTERS,
  SEQUENCE_FILTERS,
  selectionFilters(findFilter, findTest),
  SERIALIZER_FILTERS,
  REGEX_FILTERS,
  DATA_FILTERS,
  COMBINATION_FILTERS,
  SALT_TEXT_FILTERS,
  HASH_FILTERS,
  DATE_FILTERS,
  HOST_FILTERS,
  NETWORK_FILTERS,
);

export const waitingFilters = tableOf(WAITING_FILTERS, { json_query: define('expr', jsonQuery) });

const tests: Map<string, Builtin<Value, boolean>> = tableOf(TESTS, REGEX_TESTS, {
  filter: define(
    '',
    (name) => typeof name === 'string' && (filters.has(name) || waitingFilters.has(name)),
  ),
  test: define('', (name) => typeof name === 'string' && tests.has(name)),
});

function find<T>(kind: string, table: ReadonlyMap<string, T>, name: string): T {
  const found = table.get(name);
  if (found) return found;
  throw new BrineError(`no ${kind} named '${name}'${didYouMean(name, table.keys())}`);
}

export function findFilter(name: string): Builtin {
  if (waitingFilters.has(name)) throw new BrineError(`'map' cannot apply '${name}'; use a loop`);
  return find('filter', filters, name);
}

export function findTest(name: string): Builtin<Value, boolean> {
  return find('test', tests, name);
}
