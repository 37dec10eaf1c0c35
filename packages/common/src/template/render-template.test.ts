import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { templateScope } from '../../../../test/support/template-scope.ts';
import { BrineError } from '../errors/error.ts';
import { SourceError } from '../errors/source-error.ts';
import { dict } from '../values/value.ts';
import { renderTemplate } from './render-template.ts';

const folder = mkdtempSync(join(tmpdir(), 'brine-template-'));
afterAll(() => rmSync(folder, { recursive: true }));

function treeOf(files) {
  const names = Object.keys(files);
  const pathOf = (name) => join(folder, name.replaceAll('/', '_'));
  for (const name of names) writeFileSync(pathOf(name), files[name]);
  return {
    find: async (_, name) =>
      names.includes(name) ? { name, path: pathOf(name), label: name } : undefined,
    list: async () => ({ files: names }),
  };
}

function rendered(text, { files = {}, ...scope } = {}) {
  const source = { name: 'top.sls', label: 'top.sls', text };
  return renderTemplate(source, templateScope({ tree: treeOf(files), ...scope }));
}

const textOf = async (text, scope) => (await rendered(text, scope)).text;

async function faultOf(text, scope) {
  const error = await rendered(text, scope).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(SourceError);
  return error.message;
}

function functionsOf(table, notes = []) {
  return async () => ({
    names: (module) =>
      Object.keys(table).filter((name) => !module || name.startsWith(`${module}.`)),
    has: (name) => Object.hasOwn(table, name),
    call: (name, args) => table[name](...args),
    notes: () => notes,
  });
}

describe('errors', () => {
  test('give the line, carets, a suggestion and the import chain', async () => {
    const files = {
      'a.jinja': "\n{% import 'b.jinja' as b %}",
      'b.jinja': "{% set site = {'port': 80} %}\nlisten: {{ site.prot }}",
    };
    expect(await faultOf("{% include 'a.jinja' %}", { files })).toBe(
      [
        "b.jinja:2: 'prot' is not a key of site (did you mean 'port'?)",
        '  2 | listen: {{ site.prot }}',
        '    |                 ^^^^',
        '  imported by a.jinja:2',
        '  included by top.sls:1',
      ].join('\n'),
    );
  });

  test.each([
    ['{% set port = 1 %}{{ prot }}', "'prot' is undefined (did you mean 'port'?)"],
    ['{{ 1 | uper }}', "no filter named 'uper' (did you mean 'upper'?)"],
    ["{{ 'a'.strp() }}", "did you mean 'strip'?"],
    ["{{ 'a' | indent(widht=1) }}", "did you mean 'width'?"],
    ['{% fro x in y %}', "unknown tag 'fro' (did you mean 'for'?)"],
    ['a\n{% if 1 %}\nb\n', "top.sls:2: 'if' is never closed: expected 'endif'"],
    ['{% for x in y %}{% endif %}', "unexpected 'endif': expected 'else' or 'endfor'"],
    ['{{ (1 }}', "unexpected '}', expected ')'"],
    ['\r\n\r\n{{ 1 + }}', 'top.sls:3: expected an expression, got the end of the tag'],
    ['{% set x = {}.a %}\n{{ x }}', 'looked up at top.sls:1'],
    ['{% macro m() %}{{ 1 / 0 }}{% endmacro %}\n{{ m() }}', 'called from top.sls:2'],
    ['{% load_yaml as x %}\na: 1\na: 2\n{% endload %}', 'top.sls:3:'],
    ["{% include 'mpa.jinja' %}", "did you mean 'map.jinja'?"],
    ["{% import_yaml 'bad.yaml' as x %}", /^bad.yaml:3:[^]*imported by top.sls:1/],
    ['{{ nope | yaml }}', "'nope' is undefined"],
    ['{{ [nope] | json }}', "'nope' is undefined"],
    ["{{ [1] | map('string') }}", "add '| list'"],
    ["{{ {'keys': 1}.keys }}", "write ['keys'] for a key"],
    ['{% break %}', 'outside a loop'],
  ])('%j', async (text, expected) => {
    const files = { 'map.jinja': '', 'bad.yaml': '{# note\n#}a: 1\na: 2\n' };
    expect(await faultOf(text, { files })).toMatch(expected);
  });

  test('about None carry the notes of the functions', async () => {
    const functions = functionsOf({ 'grains.filter_by': () => null }, ["grain 'role' is unset"]);
    const lookup = "{% set map = salt['grains.filter_by']() %}";
    for (const use of [
      '{{ map.pkg }}',
      '{% do map.update({}) %}',
      '{% for k in map %}{% endfor %}',
    ]) {
      expect(await faultOf(lookup + use, { functions })).toContain("grain 'role' is unset");
    }
    expect(await faultOf(`${lookup}{{ other }}`, { functions })).not.toContain('role');
  });

  test('are placed in the template, whatever the text', async () => {
    const words =
      '{{ }} {% %} {# #} - ( ) [ ] { } , . | : = * ~ \' " \\ ` ${ 1 a if else for in endfor set is not loop macro endmacro raw'.split(
        ' ',
      );
    const texts = fc.array(fc.constantFrom(...words, '\n'), { maxLength: 12 });
    const property = fc.asyncProperty(
      fc.constantFrom('', '{{', '{%'),
      texts,
      async (start, parts) => {
        const outcome = await rendered([start, ...parts].join(' ')).catch((thrown) => thrown);
        expect(typeof outcome.text === 'string' || outcome.place?.line > 0, outcome.stack).toBe(
          true,
        );
      },
    );
    await fc.assert(property, { seed: 3, numRuns: 1500 });
  });
});

describe('limits', () => {
  const doubled = (start, step) =>
    `{% set n = namespace(v=${start}) %}{% for _ in range(99) %}{% set n.v = ${step} %}{% endfor %}{{ n.v }}`;

  test.each([
    ['{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}', 'nested macro calls'],
    ["{% include 'self.jinja' %}", 'nested macro calls, includes'],
    ["{% extends 'parent.jinja' %}", 'nested macro calls'],
    ['{% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}', 'nested macro calls'],
    ['{{ range(10 ** 9) }}', '100,000 items in a range'],
    ["{{ 'a' * 10 ** 10 }}", 'characters'],
    ["{{ '%9999999999s' % 1 }}", 'characters'],
    ["{% for _ in range(999) %}{{ 'a' * 10 ** 6 }}{% endfor %}", 'characters'],
    [doubled("'a'", 'n.v ~ n.v'), 'characters'],
    ['{{ [0] * 10 ** 9 }}', 'items in one value'],
    [doubled('[]', '[n.v, n.v]'), 'items in one value'],
    ['{{ 9 ** (9 ** 9) }}', 'bits in an integer'],
    [doubled('3', 'n.v * n.v'), 'bits in an integer'],
    ['{% set l = [] %}{% do l.append(l) %}{{ l }}', 'levels of nested data'],
    [`{{ ${'('.repeat(5000)} }}`, 'levels of nested tags or brackets'],
    ['{% if 1 %}'.repeat(5000), 'levels of nested tags or brackets'],
    [`{{ ${'not '.repeat(50_000)}1 }}`, 'levels of nested tags or brackets'],
  ])('case %# names its limit', async (text, limit) => {
    const files = {
      'self.jinja': "{% include 'self.jinja' %}",
      'parent.jinja': "{% extends 'parent.jinja' %}",
    };
    expect(await faultOf(text, { files })).toMatch(new RegExp(`over the limit of .*${limit}`));
  });

  const endless = '{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}';

  test('a deadline ends a long render', async () => {
    expect(await faultOf(endless, { deadline: performance.now() + 20 })).toContain('time limit');
  });

  test('so does the count of turns, without one', async () => {
    expect(await faultOf(endless)).toContain('loop turns');
  });

  test('a long body keeps its variables, and its way out of a loop', async () => {
    const filler = '{% set n = n + 1 %}'.repeat(1500);
    const text = `{% set n = 0 %}${filler}{% for i in [1, 2] %}${filler}{{ n }}{% break %}${filler}{% endfor %} {{ n }}`;
    expect(await textOf(text)).toBe('3000 1500');
  });
});

describe('JavaScript is out of reach', () => {
  test('no value has a member of JavaScript or of the runtime', async () => {
    const text = `{% macro m() %}{% endmacro %}{% import 'e.jinja' as e %}{% for _ in [1] %}
      {% for v in ['', 1, 1.0, none, [], (), {}, {}.keys(), range, range(1), m, e, loop, self, salt,
                   salt.a, salt.a.b, namespace(), cycler(1), ''.upper, ''.encode(), [] | select] %}
        {% for k in ['constructor', '__proto__', 'prototype', 'toString', 'call', 'typeName', 'frame', 'value', 'run'] %}
          {{ k if v[k] is defined or v | attr(k) is defined }}
      {% endfor %}{% endfor %}{% endfor %}
      {{ [process, globalThis, require, this, arguments, F, K, R, o, p, t, v0] | select('defined') | list }}`;
    const scope = { files: { 'e.jinja': '' }, functions: functionsOf({ 'a.b': () => 1 }) };
    expect((await textOf(text, scope)).trim()).toBe('[]');
  });

  test('text and string literals come out as they went in', async () => {
    const marks = fc.constantFrom(
      '`',
      '${',
      '"',
      "'",
      '\\',
      '*/',
      '//',
      '\u2028',
      '\n',
      ');',
      '😀',
      'a',
    );
    const property = fc.asyncProperty(fc.string({ unit: marks }), async (text) => {
      const quoted = `'${text.replace(/['\\]/g, '\\$&')}'`;
      const template = `{% raw %}${text}{% endraw %}|{{ {${quoted}: ${quoted}}[${quoted}] }}|`;
      expect(await textOf(template)).toBe(`${text}|${text}|`);
    });
    await fc.assert(property, { seed: 3, numRuns: 200 });
  });
});

describe('between renders', () => {
  test('an edit shows at once', async () => {
    const text = "{% include 'a.txt' %}";
    expect(await textOf(text, { files: { 'a.txt': 'one' } })).toBe('one');
    expect(await textOf(text, { files: { 'a.txt': 'two' } })).toBe('two');
  });

  test('nothing that one changes reaches the next', async () => {
    const files = { 'lib.jinja': '{% set l = [] %}', 'd.yaml': 'l: []' };
    const text = `{% from 'lib.jinja' import l %}{% import_yaml 'd.yaml' as d -%}
      {% do l.append(1) %}{% do d.l.append(1) %}{{ l }}{{ d.l }}`;
    expect([await textOf(text, { files }), await textOf(text, { files })]).toEqual([
      '[1][1]',
      '[1][1]',
    ]);
  });
});

test('costly variables are fetched once, and only if a template that runs names them', async () => {
  const [grains, pillar] = [vi.fn(async () => dict({ os: 'Debian' })), vi.fn()];
  const functions = vi.fn();
  const files = { 'g.jinja': '{{ grains.os }}', 'p.jinja': '{{ pillar }}{{ salt }}' };
  const text =
    "{% include 'g.jinja' %}{% include 'g.jinja' %}{% if false %}{% include 'p.jinja' %}{% endif %}";
  const lazy = new Map(Object.entries({ grains, pillar }));
  expect(await textOf(text, { files, lazy, functions })).toBe('DebianDebian');
  expect([grains, pillar, functions].map(({ mock }) => mock.calls.length)).toEqual([1, 0, 0]);
});

test.each([
  ["{{ salt['a.b']() }}{{ salt.c.d is defined }}{{ 'e.f' in __salt__ }}", ['a', 'c', 'e']],
  ["{{ salt['a' ~ '.b']() }}", undefined],
  ["{% set alias = salt %}{{ salt['a.b']() }}", undefined],
  ["{{ salt.get('a.b')() }}", undefined],
])('%s asks for the modules %j, or else for all', async (text, modules) => {
  const prepare = vi.fn();
  const table = await functionsOf({ 'a.b': () => 1, 'c.x': () => 1 })();
  await textOf(text, { functions: async () => ({ ...table, prepare }) });
  expect(prepare.mock.calls).toEqual([[modules && new Set(modules)]]);
});

describe('functions', () => {
  const functions = functionsOf({
    'a.push': (list) => list.push(1),
    'a.lists': (...values) => values.every(Array.isArray),
    'a.odd': async (n) => n % 2 === 1,
    'a.fail': async () => Promise.reject(new BrineError('expected text')),
  });

  test('get lists by identity, and views, ranges and generators as lists', async () => {
    const text =
      '{% set l = [] %}{% do salt.a.push(l) %}{{ l }} {{ salt.a.lists({}.keys(), range(1), l | select) }}';
    expect(await textOf(text, { functions })).toBe('[1] True');
  });

  test("may wait in a loop's test", async () => {
    const text =
      '{% for n in range(7) if salt.a.odd(n) %}{{ n }}/{{ loop.length }}{{ loop.last }} {% endfor %}';
    expect(await textOf(text, { functions })).toBe('1/3False 3/3False 5/3True ');
  });

  test('that fail on a missing value name it', async () => {
    expect(await faultOf('{{ salt.a.fail(nope) }}', { functions })).toContain(
      "'nope' is undefined",
    );
    expect(await faultOf('\n{{ salt.a.fail() }}', { functions })).toContain(
      'top.sls:2: expected text',
    );
  });
});

test('a relative name starts from its own importer, whatever was loaded before', async () => {
  const [map, text] = [
    "{% include './d.txt' %}",
    "{% include 'a/map' without context %}{% include 'b/map' %}{% include './d.txt' %}",
  ];
  const files = { 'a/map': map, 'b/map': map, 'a/d.txt': 'a', 'b/d.txt': 'b', 'd.txt': 'top' };
  expect(await textOf(text, { files })).toBe('abtop');
});

test('output lines lead back through loops, macros and includes', async () => {
  const files = {
    'lib.jinja': '{% macro m() -%}\nin macro\n{%- endmacro %}',
    'part.jinja': '{# a\nb #}\nin part',
  };
  const text =
    "{% from 'lib.jinja' import m %}\n{%- for n in [1, 2] %}\nn{{ n }}\n{%- endfor %}\n  {{ m() }}\n{% include 'part.jinja' %}\nend\n";
  const output = await rendered(text, { files });
  const places = output.text.split('\n').flatMap((line, i) => {
    const place = output.placeOfLine(i + 1);
    return line ? `${line.trim()} ${place.file}:${place.line}` : [];
  });
  expect(places).toEqual([
    'n1 top.sls:3',
    'n2 top.sls:3',
    'in macro lib.jinja:2',
    'in part part.jinja:3',
    'end top.sls:7',
  ]);
});

test('a file with CRLF renders as one with LF', async () => {
  const text = "{% set a = 'x\ny' -%}\n{{ a }}\n{% include 'a.txt' %}\n";
  const files = { 'a.txt': '\ufeffé\r\n' };
  expect(await textOf(text.replaceAll('\n', '\r\n'), { files })).toBe('x\ny\né\n');
});

test('views and generators are lists to the serializers, and sets have a fixed order', async () => {
  const text =
    "{{ {'a': 1}.keys() | yaml }} {{ [1] | select | json }} {{ ('b', 'a', 'b') | unique }}";
  expect(await textOf(text)).toBe("[a] [1] {'b', 'a'}");
});
