import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { toPlain } from '../values/convert.ts';
import { loadMasterConfig } from './master.ts';
import { loadMinionConfig } from './minion.ts';

function folderWith(files: Record<string, string | Buffer>) {
  const folder = mkdtempSync(join(tmpdir(), 'brine-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}
const minion = (text: string | Buffer, others = {}) =>
  loadMinionConfig(folderWith({ minion: text, ...others }));

test('included files merge with each other, and replace the keys of the main file', () => {
  const { config, opts } = minion('master: a\nown: {main: 1}\ninclude: extra/*\n', {
    'minion.d/1.conf': 'master: b\nown: {list: [1], one: 1}',
    'minion.d/2.conf': 'own: {list: [2]}',
    'minion.d/3.conf.bak': 'master: never',
    'extra/last': 'master: c\ninclude: ../minion',
  });
  expect(config.master).toBe('c');
  expect(toPlain(opts.get('own')!)).toEqual({ list: [1, 2], one: 1 });
});

test.for(['007', '1.10', '12345', '0x1f', 'no', '1e3', '12:30'])(
  'the id %s stays as typed',
  (id) => {
    expect(minion(`id: ${id} # comment\n`).config.id).toBe(id);
  },
);

test('a file from Windows reads as a clean one', () => {
  const { config } = minion('\ufeffid: café\r\n\r\nfailhard: yes\r\nmaster_port: "4600"\r\n');
  expect(config).toMatchObject({ id: 'café', failhard: true, master_port: 4600 });
  expect(() => minion(Buffer.from('id: caf\xe9', 'latin1'))).toThrow(
    /minion: the file is not UTF-8/,
  );
});

test('a wrong type names its file, line and key', () => {
  expect(() => minion('master_port: 1', { 'minion.d/a.conf': '\nmaster_port: high' })).toThrow(
    /minion\.d\/a\.conf:2: master_port: expected a whole number/,
  );
  expect(() => minion('file_roots:\n  base: [/a]\n  dev: {a: 1}')).toThrow(
    /minion:3: file_roots: dev:0: expected text/,
  );
  expect(() => minion('- a')).toThrow(/minion:1: expected lines of 'key: value'/);
});

test("a slip and a setting that Brine lacks warn, and the user's own keys do not", () => {
  const { warnings, opts } = minion('mastr: a\nmysql.host: db\nzmq_monitor: True\nroles: [a]\n');
  expect(warnings).toEqual([
    expect.stringMatching(/minion:1: unknown key 'mastr' \(did you mean 'master'\?\)$/),
    expect.stringMatching(/minion:3: zmq_monitor has no effect in Brine$/),
  ]);
  expect(opts.get('mysql.host')).toBe('db');
});

test('a misspelt protection is an error, unless it is listed as meant', () => {
  expect(() => minion('master_fingr: a')).toThrow(/minion:1: .*did you mean 'master_finger'/);
  for (const key of [
    'cmd_blacklist_globs',
    'master_fingerprint',
    'salt_env',
    'enviroment',
    'ca_bundel',
  ])
    expect(() => minion(`${key}: a`)).toThrow(/did you mean/);
  expect(minion('master_fingr: a\nignored_settings: [master_fingr]').warnings).toEqual([]);
});

test('a setting whose absence would change results is an error, unless it asks for nothing', () => {
  const master = (text: string) => loadMasterConfig(folderWith({ master: text }));
  expect(() => master('fileserver_backend: [roots, gitfs]')).toThrow(
    /master:1: fileserver_backend/,
  );
  expect(master('fileserver_backend: [roots]\nmaster_tops: {}').warnings).toEqual([]);
  expect(master('user: salt\nsyndic_user: salt\n#interface: 0.0.0.0').warnings).toHaveLength(1);
});

test.for([
  ['minion', 'states_dirs: [/srv/own]', 'states_dirs: []'],
  ['minion', 'snapper_states: yes', "snapper_states: 'False'"],
  [
    'minion',
    'verify_master_pubkey_sign: True',
    'verify_master_pubkey_sign: True\nmaster_finger: aa',
  ],
  ['master', 'master_job_cache: mysql', 'master_job_cache: local_cache'],
  ['master', 'max_minions: 5', 'max_minions: 0'],
  ['master', 'extension_modules: /srv/own', 'extension_modules: /var/cache/salt/master/extmods'],
] as const)('a %s stops at %s, until it is listed as ignored', ([role, asking, idle]) => {
  const load = (text: string) =>
    (role === 'master' ? loadMasterConfig : loadMinionConfig)(folderWith({ [role]: text }));
  const [key] = asking.split(':');
  expect(() => load(asking)).toThrow(`${role}:1: ${key}: Brine does not implement`);
  expect(load(`${asking}\nignored_settings: [${key}]`).warnings).toEqual([]);
  expect(load(idle).warnings).toEqual([expect.stringContaining('has no effect')]);
});

test('a setting that changes results cannot be ignored', () => {
  expect(() => minion('providers: {pkg: pip}\nignored_settings: providers')).toThrow('providers');
});

test('keep_jobs is in hours, and gives way to keep_jobs_seconds', () => {
  const kept = (master: string) =>
    loadMasterConfig(folderWith({ master })).config.keep_jobs_seconds;
  expect(['keep_jobs: 72', 'keep_jobs: 0', 'keep_jobs: 1\nkeep_jobs_seconds: 5'].map(kept)).toEqual(
    [259_200, 0, 5],
  );
});

test.each(['job_cache', 'minion_data_cache'])('%s cannot be turned off', (key) => {
  const master = (text: string) => loadMasterConfig(folderWith({ master: text }));
  expect(master(`${key}: yes`).warnings).toEqual([]);
  expect(() => master(`${key}: False`)).toThrow(`master:1: ${key}: Brine cannot turn it off`);
});

test("folders lie under root_dir, and are never Salt's own", () => {
  const { config } = minion(
    'root_dir: /r\npki_dir: /etc/salt/pki/minion\ncachedir: /r/cache/brine\nlog_file: /var/log/salt/minion',
  );
  expect(config).toMatchObject({
    pki_dir: '/r/etc/salt/pki/minion/brine',
    cachedir: '/r/cache/brine',
    sock_dir: '/r/var/run/brine/minion',
    log_file: '/r/var/log/brine/minion',
  });
});

test('environments keep their order, whatever their names', () => {
  const { config } = minion('pillar_roots: {base: [/a], 2024: [/b], 10: /c}');
  expect([...config.pillar_roots]).toEqual([
    ['base', ['/a']],
    ['2024', ['/b']],
    ['10', ['/c']],
  ]);
});

test('one message has every refusal, and a line that lifts those that can be lifted', () => {
  const text = 'discovery: {a: 1}\nssl: {a: 1}\nengines: [a]\nignored_settings: ssl\n';
  expect(() => minion(`${text}providers: {a: b}\nmaster_port: x`)).toThrow(
    /:6: master_port.*\n.*:1: discovery.*\n.*:3: engines.*\n.*:5: providers.*\n.*'ignored_settings: \[ssl, discovery, engines\]'$/,
  );
});

test('a lenient load lists what Brine lacks, and still stops at a wrong type', () => {
  const master = (text: string) =>
    loadMasterConfig(folderWith({ master: text }), { lenient: true });
  const { refusals, config } = master('job_cache: False\nproviders: {a: b}');
  expect(refusals.map(({ place }) => place?.line)).toEqual([1, 2]);
  expect(config.job_cache).toBe(true);
  expect(() => master('cachedir: [a]')).toThrow('master:1: cachedir');
});
