import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { need } from '../../../../../test/support/needs.ts';
import { NO_ENVIRONMENTS, pillarTree } from '../../../../../test/support/pillar-tree.ts';
import { templateScope } from '../../../../../test/support/template-scope.ts';
import { forgetSecrets } from '../../log/secrets.ts';
import { toPlain, toValue } from '../../values/convert.ts';
import { compileGuarded } from './guard.ts';

const FIRST = {
  role: 'web',
  cpus: 2,
  mem: 2048,
  release: '22.04',
  ip: '10.0.0.1',
  ips: ['10.0.0.1'],
  nics: { eth0: ['10.0.0.1'] },
  pid: 1,
};
const MOVED = {
  cpus: 8,
  mem: 16_000,
  release: '24.10',
  ip: '192.168.7.44',
  ips: ['192.168.7.44', '172.16.0.9'],
  nics: { eth0: ['192.168.7.44'], wg1: ['172.16.0.9'] },
  pid: 2,
};

function guard(files, settings?) {
  const all = typeof files === 'string' ? { 'pillar/a.sls': files } : files;
  const { loaded, log } = pillarTree({ 'pillar/top.sls': "base: {'*': [a]}", ...all }, settings);
  const opened: string[] = [];
  const host = {
    ...loaded,
    log,
    functions: () => templateScope().functions(),
    onFile: (file) => opened.push(file),
  };
  const claims = (grains, request) => ({
    grains: toValue(grains),
    request: { ...NO_ENVIRONMENTS, ...request },
  });
  return async (changes, asked = {}, approved = {}) => {
    const reported = claims({ ...FIRST, ...changes }, asked);
    const result = await compileGuarded(host, 'web1', reported, claims(FIRST, approved));
    const refused = result.unapproved.map(({ name }) => name);
    return { data: toPlain(result.data), errors: result.errors, refused, opened };
  };
}

describe('what derives from its own grains flows', () => {
  test.for([
    ['{{ grains.ip }}', '192.168.7.44'],
    ['http://{{ grains.ip }}:80/', 'http://192.168.7.44:80/'],
    ["{{ 'tcp://%s:%d' % (grains.ip, 81) }}", 'tcp://192.168.7.44:81'],
    ["{{ 'tcp://{}'.format(grains.ip) }}", 'tcp://192.168.7.44'],
    ["node{{ grains.ip.split('.')[3] }}", 'node44'],
    ["ip-{{ grains.ip | replace('.', '-') }}", 'ip-192-168-7-44'],
    ["{{ grains.ip.split('.')[:3] | join('.') }}.254", '192.168.7.254'],
    ["{{ '%03d' | format(grains.ip.split('.') | last | int + 1) }}", 45],
    ['{{ grains.ip[:3] }}', 192],
    ['{{ grains.ip | md5 | truncate(4, True, "") | length }}', 4],
    ['{{ grains.cpus * 2 }}', 16],
    ['{{ [grains.cpus * 2, 12] | min }}', 12],
    ['{{ (grains.mem * 0.25) | int }}MB', '4000MB'],
    ['{{ (grains.mem / 1024) | round(1) }}g', '15.6g'],
    ['{{ grains.mem > 4096 }}', true],
    ['{{ (grains.mem > 4096) | json }}', true],
    ['{{ grains.release }}', 24.1],
    ['{{ grains.ips | length }}', 2],
    ['{{ grains.ips | json }}', MOVED.ips],
    ['{{ grains.nics }}', MOVED.nics],
    ["{{ grains.ips | map('replace', '.', '_') | join(',') }}", '192_168_7_44,172_16_0_9'],
    ['{% for ip in grains.ips %}{{ ip }} {% endfor %}end', '192.168.7.44 172.16.0.9 end'],
    ['[{% for _ in grains.ips %}eth{{ loop.index }},{% endfor %}]', ['eth1', 'eth2']],
    ['[{% for n in range(grains.cpus // 2) %}{{ n }},{% endfor %}]', [0, 1, 2, 3]],
    [
      '{ {% for nic, ips in grains.nics.items() %}{{ nic }}: {ip: {{ ips[0] }}, mtu: 1500},{% endfor %} }',
      { eth0: { ip: '192.168.7.44', mtu: 1500 }, wg1: { ip: '172.16.0.9', mtu: 1500 } },
    ],
    [
      '{% load_yaml as site %}{url: "db://me:pw@{{ grains.ip }}"}{% endload %}{{ site.url }}',
      'db://me:pw@192.168.7.44',
    ],
    ['{% macro at(ip) %}{{ ip }}:22{% endmacro %}{{ at(grains.ip) }}', '192.168.7.44:22'],
    ["{{ {'ip': grains.ip, 'mtu': 1500} | json | json }}", '{"ip": "192.168.7.44", "mtu": 1500}'],
    ['{% macro at(ip) %}at {{ ip }}{% endmacro %}{{ at(grains.ip) | upper }}', 'AT 192.168.7.44'],
    ["{{ opts['grains']['ip'] }}", '192.168.7.44'],
  ])('%s', async ([template, value]) => {
    const compiled = await guard(`fixed: text\nvalue: ${template as string}`)(MOVED);
    expect(compiled).toMatchObject({ errors: [], data: { fixed: 'text', value } });
  });

  test('and so does any address', async () => {
    const compile = guard(`
ports: [1, 10, 22, 80, 100, 255]
listen: {{ grains.ip }}:80
id: {{ grains.ip.split('.')[3] | int * 2 }}
name: host-{{ grains.ip | replace('.', '-') }}.example`);
    const flows = async (ip) => {
      expect((await compile({ ip })).errors).toEqual([]);
    };
    await fc.assert(fc.asyncProperty(fc.ipV4(), flows), { seed: 1, numRuns: 60 });
  });

  test('beside values that differ at every compile', async () => {
    const compile = guard(
      "ip: {{ grains.ip }}\nluck: {{ (range(99999) | list | random) ~ '-' ~ (None | strftime('%f')) }}",
      { ext_pillar: [{ cmd_yaml: 'echo "token: t$$"' }] },
    );
    expect(await compile(MOVED)).toMatchObject({ errors: [], data: { ip: MOVED.ip } });
  });

  test('a minion may lose text', async () => {
    const compile = guard("a: 1\n{% if grains.role == 'web' %}b: 2{% endif %}");
    expect(await compile({ role: 'none' })).toMatchObject({ errors: [], data: { a: 1 } });
  });
});

describe("the tree's text for other grains is withheld", () => {
  const TABLE = "{% set pw = {'web': 'pw-web', 'db': 'pw-db'} %}";
  test.for([
    "{% if grains.role == 'db' %}token: s3cret{% endif %}",
    "big: {{ grains.mem > 1 }}\nadmin: {% if grains.role == 'db' %}True{% else %}False{% endif %}",
    "{% if grains.role == 'db' %}admin: True{% else %}admin: False{% endif %}",
    "{% if grains.role == 'db' %}is: db{% else %}is: web{% endif %}",
    "{% if grains.role == 'db' %}pw: x://u:s3cret@{{ grains.ip }}{% else %}pw: x://u:a@{{ grains.ip }}{% endif %}",
    "pw: {{ 's3cret' if grains.role == 'db' else 'none' }}",
    `${TABLE}pw: {{ pw[grains.role] }}`,
    `${TABLE}pw: {{ pw.get(grains.role) | base64_encode }}`,
    `${TABLE}pw: {{ pw | traverse(grains.role) }}`,
    `${TABLE}pw: {{ (pw[grains.role] ~ grains.ip) | upper }}`,
    `${TABLE}pw: {% for role, text in pw.items() if role == grains.role %}{{ text }}{% endfor %}`,
    "pw: {{ ('web=one db=two' | regex_search(grains.role ~ '=(\\\\w+)'))[0] }}",
    "pw: {{ 'web=one db=two'.split(grains.role)[1][1:4] }}",
    "pw: {{ ('master-key' ~ grains.role) | sha256 }}",
    `${TABLE}n: {{ pw | length }}\npw: {{ 'pg://u:' ~ pw[grains.role] ~ '@' ~ grains.ip }}`,
    `${TABLE}{% load_yaml as copy %}{{ pw | json }}{% endload %}pw: {{ copy[grains.role] ~ grains.ip }}`,
    "pw: {{ ('x={' ~ grains.role ~ '}').format(web='one', db='two') }}",
    "pw: {{ 'web=one;db=two;' | regex_replace('.*' ~ grains.role ~ '=(\\\\w+).*', 'pw:\\\\1') }}",
    "pw: {{ [{'web': 'one', 'db': 'two'}] | join(attribute=grains.role) ~ grains.ip }}",
    `${TABLE}pw: {{ 'pg://u:' ~ (pw | json | load_json)[grains.role] ~ '@' ~ grains.ip }}`.replaceAll(
      'pw-',
      'Pw',
    ),
    "pin: {{ {'web': 1111, 'db': 2222}[grains.role] }}",
    "{% load_yaml as pw %}{web: 'one@{{ grains.ip }}', db: 'two@{{ grains.ip }}'}{% endload %}pw: {{ pw[grains.role] }}",
    "{% if grains.role == 'db' %}{% do grains.update(x='s3cret') %}{% endif %}pw: {{ grains.get('x') }}",
    "{% for name, value in grains.items() if value == 'db' %}pw: s3cret{% endfor %}",
    "{% if opts.grains.role == 'db' %}pw: s3cret{% endif %}",
  ])('%s', async (template) => {
    const compiled = await guard(template)({ role: 'db' });
    expect(compiled.refused).toEqual(['role']);
    expect(compiled.data).toEqual({});
  });

  test('another file, naming only the grain that chose it', async () => {
    const compile = guard({
      'pillar/top.sls': "base: {'*': [a], 'G@role:db': [db]}",
      'pillar/a.sls': 'ip: {{ grains.ip }}',
      'pillar/db.sls': 'pw: s3cret',
    });
    expect((await compile({ ...MOVED, role: 'db' })).errors).toEqual([
      "The minion's grain 'role' would give it pillar that it has not been approved for. If that is right, run on the master: brine-run pillar.approve web1",
    ]);
  });

  test('a value that another file no longer overrides', async () => {
    const compile = guard({
      'pillar/top.sls': "base: {'*': [a], 'G@role:web': [web]}",
      'pillar/a.sls': 'pw: s3cret',
      'pillar/web.sls': 'pw: harmless',
    });
    expect((await compile({ role: null })).refused).toEqual(['role']);
  });

  test('an imported table, though the grains hold every letter', async () => {
    const compile = guard({
      'pillar/a.sls': `{% import_yaml 'pw.yaml' as pw %}
ips: {{ grains.ips | json }}
url: {{ pw[grains.role] }}@{{ grains.ip }}`,
      'pillar/pw.yaml': '{web: one, db: s3cret}',
    });
    const ips = [...'abcdefghijklmnopqrstuvwxyz0123456789'];
    expect(await compile({ role: 'db', ips })).toMatchObject({ refused: ['role'] });
  });

  // No file holds its text, and each of its words is the minion's own or is known to it.
  test('a decrypted secret that resembles the approved one', async (t) => {
    need(t, 'gpg');
    const keys = mkdtempSync(join(tmpdir(), 'brine-gpg-'));
    t.onTestFinished(() => {
      forgetSecrets();
      execFileSync('gpgconf', ['--homedir', keys, '--kill', 'all']);
      rmSync(keys, { recursive: true, force: true });
    });
    const gpg = (args, input = '') =>
      execFileSync('gpg', ['--homedir', keys, '--batch', ...args], { input, stdio: 'pipe' });
    gpg(['--passphrase', '', '--quick-generate-key', 'brine', 'future-default']);
    const sealed = (text) => JSON.stringify(gpg(['--armor', '-er', 'brine'], text).toString());
    const compile = guard(
      `#!jinja|yaml|gpg
role: {{ grains.role }}
pw: {% if grains.role == 'db' %}${sealed('db+%!s3cret')}{% else %}${sealed('s3cret')}{% endif %}`,
      { gpg_keydir: keys },
    );
    expect(await compile({ role: 'db' })).toMatchObject({ refused: ['role'] });
    expect((await compile({ role: 'mail' })).data).toEqual({ role: 'mail', pw: 's3cret' });
  });

  test('a stack that a grain selects', async () => {
    const compile = guard(
      { 'pillar/a.sls': 'a: 1', 's/db.cfg': 'db.yml', 's/db.yml': 'pw: s3cret' },
      { ext_pillar: [{ stack: { 'grains:role': { db: '@ROOT@/s/db.cfg' } } }] },
    );
    expect((await compile({ role: 'db' })).refused).toEqual(['role']);
  });

  test('another environment, unless it gives nothing new', async () => {
    const compile = guard(
      {
        'pillar/a.sls': 'env: {{ opts.saltenv }}',
        'live/top.sls': "live: {'*': [keys]}",
        'live/keys.sls': 'pw: s3cret',
      },
      { pillar_roots: { base: ['@ROOT@/pillar'], live: ['@ROOT@/live'] } },
    );
    const base = { pillarenv: 'base', saltenv: 'base' };
    expect((await compile({}, { ...base, pillarenv: 'live' }, base)).refused).toEqual([
      'pillarenv',
    ]);
    expect((await compile({}, { ...base, saltenv: 'dev' }, base)).data).toEqual({ env: 'dev' });
  });
});

test('a grain that the tree does not read costs no second compile', async () => {
  const { opened } = await guard("role: {{ grains.get('role') }}\npid: {{ grains.pid }}")(MOVED);
  expect(opened.filter((file) => file.endsWith('a.sls'))).toHaveLength(1);
});
