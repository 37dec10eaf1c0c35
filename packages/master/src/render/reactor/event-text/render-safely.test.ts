import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { loadJson } from '@brine/common/json/load.ts';
import { folderTree } from '@brine/common/trees/roots.ts';
import { toPlain } from '@brine/common/values/convert.ts';
import type { Value } from '@brine/common/values/value.ts';
import { templateScope } from '../../../../../../test/support/template-scope.ts';
import { renderSafely } from './render-safely.ts';

const HOSTILE = '7\'"\nextra:\n  local.file.touch: [tgt: db, arg: [$(id)]]';

const top = mkdtempSync(join(tmpdir(), 'brine-'));
afterAll(() => rmSync(top, { recursive: true }));
writeFileSync(join(top, 'value.jinja'), '{{ data.v }}');
writeFileSync(join(top, 'value.yaml'), 'k: {{ data.v }}');
writeFileSync(join(top, 'defaults.yaml'), 'cmd: a && b');

async function reactions(text: string, v: unknown, tag = 'app/done') {
  const data = loadJson(JSON.stringify({ id: 'ci', v }), 'event');
  const scope = templateScope({
    variables: new Map<string, Value>([
      ['tag', tag],
      ['data', data],
    ]),
    tree: folderTree('base', top),
    functions: async () => ({
      names: () => ['cmd.run'],
      has: () => true,
      call: (_, [first = null]) => first,
    }),
  });
  return (await renderSafely({ label: 'r.sls', text }, scope)).map(({ reaction }) => reaction);
}

const file = (fun: string, setting: string, before = '') =>
  `${before}\na:\n  ${fun}:\n    - tgt: {{ data.id }}\n    - ${setting}\n`;

/** The one argument of the one reaction of a file that has `text` on line 6. */
async function argument(text: string, v: unknown, before = '', fun = 'test.echo', key = 'text') {
  const all = await reactions(file(`local.${fun}`, `args:\n      - ${key}: ${text}`, before), v);
  expect(all.map(({ call }) => [call.args, [...call.kwargs.keys()]])).toEqual([[[], [key]]]);
  return toPlain(all[0]!.call.kwargs.get(key)!);
}
const command = (text: string, v: unknown, before = '') =>
  argument(text, v, before, 'cmd.run', 'cmd');

const WAYS = [
  ['{{ data.v }}'],
  ['"{{ data.v }}"'],
  ['{{ x }}', '{% set x = data.v %}'],
  ["{{ '' ~ data.v + '' }}"],
  ["{{ '%s' % data.v }}"],
  ["{{ '{v}'.format(**data) }}"],
  ["{{ '%(v)s' % data }}"],
  ['{{ data.v | lower | trim | string | safe }}'],
  ['{{ data.v | json | load_json }}'],
  ['{{ data.v | base64_encode | base64_decode }}'],
  ['{{ (data.v ~ "x")[:-1] }}'],
  ['{{ data.v | list | join }}'],
  ['{{ [data.v] | map("lower") | first }}'],
  ['{{ data.values() | select("ne", "ci") | join }}'],
  ['{{ data.v.encode().decode() }}'],
  ['{{ f() }}', '{% set f = data.v.swapcase().swapcase %}'],
  ["{{ (data.v | attr('lower'))() }}"],
  ['{% for c in data.v %}{{ c }}{% endfor %}'],
  ['{% for k in {data.v: 1} %}{{ k }}{% endfor %}'],
  ['{{ m(data.v) }}', '{% macro m(x) %}{{ x }}{% endmacro %}'],
  ['{% filter trim %} {{ data.v }} {% endfilter %}'],
  ['{{ n.x }}', '{% set n = namespace() %}{% set n.x = data.v %}'],
  ['{{ l | join }}', '{% set l = [] %}{% do l.extend(data.v) %}'],
  ['{{ d.k }}', '{% load_yaml as d %}k: {{ data.v }}{% endload %}'],
  ["{% include 'value.jinja' %}"],
  ["{{ '' ~ m }}", "{% import 'value.jinja' as m %}"],
  ['{{ d.k }}', "{% import_yaml 'value.yaml' as d %}"],
  ["{{ salt['test.echo'](data.v) }}"],
  ['{{ ([data.v] + [1]) | first }}'],
  ['{{ ([data.v] * 2) | last }}'],
];

test.each(WAYS)('%s prints a word, and refuses syntax', async (text, before = '') => {
  expect(await argument(text, 'web-1.example.com', before)).toBe('web-1.example.com');
  expect(await command(`echo ${text.replace(/^"|"$/g, '')}`, 'v1.2', before)).toBe('echo v1.2');
  await expect(argument(text, HOSTILE, before)).rejects.toThrow(
    /(r\.sls:[16]|value\.\w+:1): .*\| json/,
  );
  await expect(command(`echo ${text}`, 'a;b', before)).rejects.toThrow(
    /(r\.sls:[16]|value\.\w+:1): .*\| quote/,
  );
});

test.each([
  [7],
  ['-5', -5],
  ['7', 7],
  ['two words, é'],
  ['fe80::'],
  [['a', 'b c']],
  [{ a: [1, null] }],
] as unknown[][])('the ordinary value %j works bare', async (...[v, read = v]) =>
  expect(await argument('{{ data.v }}', v)).toEqual(read),
);

test("the author's own text is not held against an event", async () => {
  const macro = '{% macro m(v) %}a: "x; y"\nb: {{ v | json }}{% endmacro %}';
  expect(await argument('\n          {{ m(data.v) | indent(10) }}', HOSTILE, macro)).toEqual({
    a: 'x; y',
    b: HOSTILE,
  });
  expect(
    await command('{{ c }}', 'v1', "{% set c = 'cd /srv && deploy %s' | format(data.v) %}"),
  ).toBe('cd /srv && deploy v1');
  expect(await command('{{ d.cmd }}', HOSTILE, "{% import_yaml 'defaults.yaml' as d %}")).toBe(
    'a && b',
  );
  expect(await command("{{ {'up': 'a; b'}.get(data.v, 'c | d') }}", HOSTILE)).toBe('c | d');
  expect(await argument("{{ {'k': data.v, 'n': 'a: b'} }}", 'x y')).toEqual({
    k: 'x y',
    n: 'a: b',
  });
  expect(await argument('["{{ data.v }}"]', ['a'])).toEqual(["['a']"]);
  expect(await argument('{{ data.v.split(";")[0] if ";" in data.v }}', 'a;b')).toBe('a');
});

const texts = fc.string({ unit: fc.constantFrom(...'ab1 \n\t\'"\\$`;#:,-=*[]{}é⟦⟧') });
const SEEDED = { seed: 15, numRuns: 60 };

test('any text arrives whole through a serializer', () =>
  fc.assert(
    fc.asyncProperty(texts, async (v) => {
      for (const filter of ['json', 'tojson', 'yaml', 'yaml_encode', 'yaml_dquote', 'yaml_squote'])
        expect(await argument(`{{ data.v | ${filter} }}`, v)).toBe(v);
      expect(await argument("{{ ('<' ~ data.v) | json }}", v)).toBe(`<${v}`);
      expect(await argument('{{ s | json }}', v, '{% set s %}<{{ data.v }}{% endset %}')).toBe(
        `<${v}`,
      );
      expect(await argument('{{ data.v | json }}', { [`k${v}`]: [v] })).toEqual({ [`k${v}`]: [v] });
      expect(JSON.parse(String(await argument("'{{ data.v | json }}'", [v])))).toEqual([v]);
    }),
    SEEDED,
  ));

test('any text is one word to a shell through quote', () =>
  fc.assert(
    fc.asyncProperty(texts, async (v) => {
      const written = [
        await command('printf "<%s>" {{ data.v | quote }}', v),
        await command(`{{ ('printf "<%s>" ' ~ data.v | quote) | json }}`, v),
        await command('printf "<%s>" {{ [data.v] | map("quote") | join(" ") }}', v),
      ];
      expect(execFileSync('sh', ['-c', written.join('\n')], { encoding: 'utf8' })).toBe(
        `<${v}>`.repeat(3),
      );
    }),
    SEEDED,
  ));

test.each([
  ['rm {{ data.v }}', 'a b'],
  ['rm {{ data.v }}', '-rf'],
  ['rm {{ data.v }}', ['a']],
  ['{{ data.v }}', 'touch x'],
  ['echo {{ data.v | json }}', '$(id)'],
  ["{{ ('echo ' ~ data.v) | json }}", ';id'],
  ['echo "{{ data.v | quote }}"', '$(id)'],
  ["echo '{{ data.v | quote }}'", ';id'],
  ["[sh, -c, {{ ('echo ' ~ data.v) | json }}]", ';id'],
  ["{{ salt['cmd.run']('echo ' ~ data.v) | json }}", ';id'],
  ["{{ salt['cron.set_special']('root', '@daily', 'echo ' ~ data.v) | json }}", ';id'],
  ["{% set a, b = data.v %}{{ ('echo ' ~ a ~ 'id') | json }}", ';x'],
  ["{{ ('echo ' ~ cycler(data.v).next()) | json }}", ';id'],
  ["{{ ('echo {}id'.format(*data.v)) | json }}", ';'],
  ["{{ ('echo {}id'.format(*data.v)) | json }}", ';x'],
  ['{% autoescape true %}{{ "echo " ~ data.v }}{% endautoescape %}', ';id'],
  ["{{ ('echo ' ~ ([1] | json(indent=data.v))) | json }}", ';id'],
  ["{{ ('echo ' ~ ([data.id] | json(indent=data.v))) | json }}", ';id'],
  ["{{ ('echo %(v)s' % data) | json }}", ';id'],
  ["{{ 'echo {0[v]}'.format(data) | yaml_encode }}", ';id'],
  ["{{ 'echo {v}'.format_map(data) | json }}", ';id'],
  ["{{ ('echo ' ~ data.v) | trim | json }}", ';id '],
  ["{{ ('echo ' ~ data.v) | lower | json }}", ';ID'],
  ["{{ ('echo ' ~ data.v)[:9] | json }}", ';id;xx'],
  ["{{ ('echo ' ~ data.v).splitlines() | first | json }}", ';id\nx'],
  ["{{ data.v | regex_replace('^', 'echo ') | json }}", ';id'],
  ["{{ ('echo ' ~ data.v.a) | json }}", { a: ';id', same: 'echo ;id' }],
  ["{{ ('echo %(a)s' % data.v) | json }}", { a: ';id', same: 'echo ;id', format: 'echo %(a)s' }],
  ["[bash, -lc, {{ ('echo ' ~ data.v) | json }}]", ';id'],
  ["[sudo, /bin/sh, -ce, --, {{ ('echo ' ~ data.v) | json }}]", ';id'],
  ["[bash, -c, -o, pipefail, {{ ('echo ' ~ data.v) | json }}]", ';id'],
  ["[su, app, {{ ('--command=echo ' ~ data.v) | json }}]", ';id'],
  ["echo {{ '%c' % data.v }}id", 59],
  ["su app -c {{ ('echo ' ~ data.v) | quote }}", ';id'],
  ["cd /; bash -lc {{ ('echo ' ~ data.v) | trim | quote }}", ';id '],
  ["echo {{ '{}{:c}'.format(data.id, data.v) }}id", 59],
])('the command %s refuses %j', async (text, v) => {
  await expect(command(text, v)).rejects.toThrow(/^r\.sls:6: .*\| quote/);
});

test.each([
  ['{{ data.v | json }}', 'a; b', 'a; b'],
  ['{{ data.v | trim | lower | json }}', ' A; b', 'a; b'],
  ["{{ data.v.split('#')[0] | json }}", 'a; b#c', 'a; b'],
  ["{{ data | traverse('v:0') | json }}", ['a; b'], 'a; b'],
  ["cd / && ls sd{{ '%c' % data.v }}", 97, 'cd / && ls sda'],
  ['echo {{ data.v }}', '1.10', 'echo 1.10'],
  ['echo {{ data.v | quote }}', 0, 'echo 0'],
  ['echo {{ data.v | quote }}', 1.5, 'echo 1.5'],
  ["[tar, -cf, {{ ('/' ~ data.v) | json }}]", 'a b', ['tar', '-cf', '/a b']],
  ["[sh, -ec, x, {{ ('/' ~ data.v) | json }}]", 'a b', ['sh', '-ec', 'x', '/a b']],
])('the command %s takes %j', async (text, v, expected) =>
  expect(await command(text, v)).toEqual(expected),
);

test.each(['1.10', '007', '12:30', '1_000', '0x1f', '+1', '0b_', '2020-13-45', 'no', 'null', ''])(
  'the bare text %j is not read as another value',
  async (v) => {
    for (const [text = '', before] of WAYS.slice(0, 8))
      expect(await argument(text, v, before)).toBe(v);
    expect(await argument('[a, {{ data.v }}]', v)).toEqual(['a', v]);
    expect(await argument('a\n{{ data.v[:0] }}', v)).toBe('a');
  },
);

test("a job's event can be passed on whole, as pillar or as another event's data", async () => {
  const job = { arg: ['test=True'], tgt: '*', fun: 'cmd.run' };
  expect(await argument('{{ data.v | json }}', job, '', 'state.apply', 'pillar')).toEqual(job);
  expect(await argument('{{ data.v | json }}', job, '', 'event.send', 'data')).toEqual(job);
  expect(await argument('{command: {{ data.v }} }', 'a b', '', 'state.apply', 'pillar')).toEqual({
    command: 'a b',
  });
});

test('a field that the file does not read is not taken for its own text', async () => {
  const text = "{% set t = '*' %}{% if data.id %}a: {local.test.ping: [tgt: '{{ t }}']}{% endif %}";
  expect(await reactions(text, '*')).toMatchObject([{ target: { target: '*' } }]);
});

test('a masked secret in the event refuses only the reactions that would use it', async () => {
  const v = { path: '/srv/**********/x', n: 1 };
  for (const text of ['{{ data.v.path }}', '{{ data.v | json }}', '{{ data.v }}'])
    await expect(argument(text, v)).rejects.toThrow(/^r\.sls:6: .* in place of a secret/);
  await expect(
    reactions('a: {local.test.ping: [tgt: {{ data.v | json }}]}', '**********'),
  ).rejects.toThrow('in place of a secret');
  const report = "{{ data.v | string | replace('**********', '[hidden]') | json }}";
  expect(await argument(report, v)).toBe("{'path': '/srv/[hidden]/x', 'n': 1}");
  expect(await argument(report, v.path)).toBe('/srv/[hidden]/x');
  expect(await argument('"**********{{ data.v.n }}"', v)).toBe('**********1');
});

test('a mapping, and a script for a second shell, go through quote', async () => {
  const output = async (text: string, v: unknown) =>
    execFileSync('sh', ['-c', String(await command(text, v))], { encoding: 'utf8' });
  for (const v of ['word', HOSTILE]) {
    const printed = await output('printf %s {{ data | json | quote }}', v);
    expect(JSON.parse(printed)).toEqual({ id: 'ci', v });
    expect(await output("sh -c {{ ('printf %s ' ~ data.v | quote) | quote }}", v)).toBe(v);
    expect(await output("printf %s {{ ('a: ' ~ data.v) | quote }}", v)).toBe(`a: ${v}`);
  }
});

test('the refusal of a script that is quoted once says to quote twice', () =>
  expect(command("su app -c {{ ('echo ' ~ data.v) | quote }}", 'a b')).rejects.toThrow('twice'));

test.each(['"Deployed {{ data.v }}"', '"Deployed {{ data.v | json }}"'])(
  'the refusal of %s shows how to write a value within text',
  (text) => expect(argument(text, 'fix (x)')).rejects.toThrow("{{ ('Deployed ' ~ value) | json }}"),
);

test('the keys that a mapping takes from the event are followed', async () => {
  const taken = '{% set d = {} %}{% do d.update(data.v) %}';
  await expect(command('echo {% for k in d %}{{ k }}{% endfor %}', [';a'], taken)).rejects.toThrow(
    '| quote',
  );
  await expect(reactions(file('local.test.arg', '{{ d }}', taken), { kwarg: 1 })).rejects.toThrow(
    'r.sls:5',
  );
});

test('a command as a list, and its input, take any text', async () => {
  expect(await command("[echo, {{ ('x=' ~ data.v) | json }}]", HOSTILE)).toEqual([
    'echo',
    `x=${HOSTILE}`,
  ]);
  expect(await argument('{{ data.v | json }}', HOSTILE, '', 'cmd.run', 'stdin')).toBe(HOSTILE);
});

test('a value in arg never becomes a keyword', async () => {
  for (const v of ['runas=root', { __kwarg__: true, runas: 'root' }]) {
    const [{ call } = {}] = await reactions(
      file('local.test.arg', 'arg: [{{ data.v | json }}]'),
      v,
    );
    expect([toPlain(call!.args), call!.kwargs.size]).toEqual([[v], 0]);
  }
  const passedOn =
    'a: {runner.salt.execute: [args: [tgt: x, fun: test.arg, arg: [{{ data.v | json }}]]]}';
  await expect(reactions(passedOn, 'runas=root')).rejects.toThrow('would become a keyword');
  for (const [setting, v] of [
    ['arg: [{{ data.v }}]', 'runas=root'],
    ['arg: {{ data.v }}', ['a', 'b']],
    ['{{ data.v }}', { kwarg: { a: 1 } }],
    ['kwarg: {{ data.v }}', { a: 1 }],
    ['args: [kwarg: {{ data.v }}]', { a: 1 }],
  ] as const)
    await expect(reactions(file('local.test.arg', setting), v)).rejects.toThrow(/^r\.sls:\d: /);
});

test('a target takes ids, and the tag is held to the same rules', async () => {
  const aimed = (tgt: string, v: unknown, tag?: string) =>
    reactions(`a:\n  local.test.ping:\n  - tgt: ${tgt}`, v, tag);
  expect(await aimed('{{ data.v }}', ['a', 'b'])).toMatchObject([
    { target: { target: ['a', 'b'] } },
  ]);
  expect(await aimed('{{ data.v | json }}', 'web*')).toMatchObject([
    { target: { target: 'web*' } },
  ]);
  await expect(aimed('G@role:web and {{ data.v }}', 'a or b')).rejects.toThrow('widen');
  await expect(reactions('a: {wheel.key.delete: [arg: [{{ data.v }}]]}', 'a,b')).rejects.toThrow(
    'widen',
  );
  await expect(aimed("{{ tag.split('/')[1] }}", 0, 'app/*')).rejects.toThrow('r.sls:3');
});
