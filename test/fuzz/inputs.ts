import fc from 'fast-check';
import { DICT_METHODS } from '../../packages/common/src/python/dict-methods.ts';
import { LIST_METHODS } from '../../packages/common/src/python/list-methods.ts';
import { TEXT_METHODS } from '../../packages/common/src/python/text-methods.ts';
import { NUMBER_FILTERS } from '../../packages/common/src/template/filters/numbers.ts';
import { SEQUENCE_FILTERS } from '../../packages/common/src/template/filters/sequences.ts';
import { TESTS } from '../../packages/common/src/template/filters/tests.ts';
import { TEXT_FILTERS } from '../../packages/common/src/template/filters/text.ts';
import { DATA_FILTERS } from '../../packages/common/src/template/salt/data-filters.ts';
import { DATE_FILTERS } from '../../packages/common/src/template/salt/date-filters.ts';
import { NETWORK_FILTERS } from '../../packages/common/src/template/salt/network-filters.ts';
import { REGEX_FILTERS } from '../../packages/common/src/template/salt/regex-filters.ts';
import { SERIALIZER_FILTERS } from '../../packages/common/src/template/salt/serializer-filters.ts';
import { SALT_TEXT_FILTERS } from '../../packages/common/src/template/salt/text-filters.ts';

const oneOf = (words: string) => fc.constantFrom(...words.split(' '));
const namesIn = (...tables: object[]) => fc.constantFrom(...tables.flatMap(Object.keys));

/** A sound text with a few pieces cut out, put in, or put in many times over. */
export function mutated(sound: fc.Arbitrary<string>, pieces: string[]) {
  const edit = fc.record({
    at: fc.nat(10_000),
    cut: fc.constantFrom(0, 0, 1, 2, 8),
    piece: fc.constantFrom('', ' ', '\n', '\0', '\ud800', 'é', ...pieces),
    times: fc.constantFrom(...Array<number>(12).fill(1), 2, 300, 20_000),
  });
  return fc.tuple(sound, fc.array(edit, { maxLength: 4 })).map(([start, edits]) =>
    edits.reduce((text, { at, cut, piece, times }) => {
      const place = at % (text.length + 1);
      return text.slice(0, place) + piece.repeat(times) + text.slice(place + cut);
    }, start),
  );
}

const literal = oneOf(
  String.raw`0 1 -1 3 255 100000 9007199254740993 -10**30 1.5 -0.0 1e308 1e999 none true missing ` +
    String.raw`'' 'a' 'a,b' '%s%d' '%*.*f' '{0!r:>{1}}' '(a+)+$' '\ud800😀' '10.0.0.1/8' '::1' '%Y%' ` +
    String.raw`'a'.encode() [] [1,'a',none] [[1,2],[3,4]] (1,2) {} {'a':{'b':1},2:[]} ` +
    `range(3) namespace(a=1) cycler(1) loop range dict`,
);
// None of these reads a file or the network.
const filter = namesIn(
  TEXT_FILTERS,
  NUMBER_FILTERS,
  SEQUENCE_FILTERS,
  DATA_FILTERS,
  DATE_FILTERS,
  NETWORK_FILTERS,
  REGEX_FILTERS,
  SERIALIZER_FILTERS,
  SALT_TEXT_FILTERS,
);
const method = fc.oneof(
  namesIn(TEXT_METHODS, LIST_METHODS, DICT_METHODS),
  oneOf('format constructor __proto__ __class__'),
);

function expression(depth: number): fc.Arbitrary<string> {
  if (depth === 0) return literal;
  const inner = expression(depth - 1);
  const args = fc
    .oneof(...[0, 1, 1, 3].map((maxLength) => fc.array(literal, { maxLength })))
    .map(String);
  const operator = oneOf('+ - * / // % ** ~ < == in and or');
  return fc.oneof(
    { arbitrary: literal, weight: 2 },
    { arbitrary: fc.tuple(inner, filter, args).map(([x, f, a]) => `(${x})|${f}(${a})`), weight: 3 },
    fc.tuple(inner, method, args).map(([x, m, a]) => `(${x}).${m}(${a})`),
    fc.tuple(inner, operator, inner).map(([x, op, y]) => `(${x}) ${op} (${y})`),
    fc.tuple(inner, namesIn(TESTS), args).map(([x, test, a]) => `(${x}) is ${test}(${a})`),
    fc.tuple(inner, literal, literal).map(([x, a, b]) => `(${x})[${a}::${b}]`),
  );
}

const STATEMENTS = [
  '{% for a, b in X if a recursive %}{{ loop.index }}{{ loop(b) }}{% else %}e{% endfor %}',
  '{% for a in X %}{% if a %}{% continue %}{% elif X %}{% break %}{% endif %}{% endfor %}',
  '{% macro m(a, b=X) %}{{ caller(varargs) }}{% endmacro %}{% call(c) m(*X) %}{{ c }}{% endcall %}',
  '{% set a, b = X %}{% set c | upper %}{{ a }}{% endset %}{% with d = X %}{{ d }}{% endwith %}',
  '{% set a = [] %}{% do a.append(a) %}{{ a|json }}{{ a == X }}{#- note -#}',
  '{% load_yaml as y %}a: {{ X }}{% endload %}{% filter indent(X) %}{{ y }}{% endfilter %}',
  '{% block b %}{{ self.b() if X }}{% endblock %}{% raw %}{{{% endraw %}',
  '{% include X ignore missing %}{% from X import a as b with context %}{% extends X %}',
];
const statement = fc
  .tuple(fc.constantFrom(...STATEMENTS), expression(1))
  .map(([text, x]) => text.replaceAll('X', () => x));
const TEMPLATE_PIECES = String.raw`{{ }} {% %} {# ( ) [ ] { } ' " \ , : . | - * ** = 9 not~ .a [0] |e +1 {%if~1%}`;

export const templates = fc.oneof(
  ...[1, 1, 2].map((depth) => expression(depth).map((x) => `{{ ${x} }}`)),
  statement,
  mutated(
    statement,
    TEMPLATE_PIECES.split(' ').map((piece) => piece.replaceAll('~', ' ')),
  ),
);
