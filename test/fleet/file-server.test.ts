import { createHash, randomBytes } from 'node:crypto';
import {
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Fleet, run } from '../support/fleet.ts';
import { applyTwice, FILE_BYTES, KINDS } from '../support/many-files.ts';
import { Relay } from '../support/relay.ts';

let fleet: Fleet;
const at = (...names: string[]) => join(fleet.root, ...names);
const call = async (...args: string[]) => (await fleet.ask('web1', ...args)).web1;

beforeAll(async () => {
  const file_roots = { base: ['@ROOT@/salt', '@ROOT@/vendor'], 2024: ['@ROOT@/year'] };
  fleet = await Fleet.start(
    { web1: {} },
    {
      'salt/web/motd': 'first root',
      'salt/web/init.sls': "v: {{ tplpath.endswith('/web/init.sls') }}",
      'salt/.git/config': 'hidden',
      'vendor/web/motd': 'second root',
      'vendor/web/deep/note': 'on {{ grains.id }}: {{ word }}',
      'year/web/motd': 'of the year',
      secret: 'outside',
      'out/.keep': '',
    },
    { config: { file_roots, file_ignore_glob: ['*/.git/*', '*/.git'], state_top: 'web/top.sls' } },
  );
  symlinkSync('../vendor/web/motd', at('salt/inside'));
  symlinkSync('../secret', at('salt/outside'));
});
afterAll(() => fleet.stop());

test('roots and environments are searched in order, and an edit shows at once', async () => {
  expect(await call('cp.get_file_str', 'salt://web/motd')).toBe('first root');
  expect(await call('cp.get_file_str', 'salt://web/motd?saltenv=2024')).toBe('of the year');
  fleet.write({ 'salt/web/motd': 'first ROOT' });
  expect(await call('cp.get_file_str', 'salt://web/motd')).toBe('first ROOT');
  expect(await call('cp.list_master')).toEqual([
    'inside',
    'outside',
    'web/deep/note',
    'web/init.sls',
    'web/motd',
  ]);
  expect(await call('cp.list_master_dirs')).toEqual(['web', 'web/deep']);
  expect(await call('slsutil.renderer', 'salt://web/init.sls')).toEqual({ v: true });
});

test('a link may lead to another root, and not out of them', async () => {
  expect(await call('cp.get_file_str', 'salt://inside')).toBe('second root');
  expect(await call('cp.get_file_str', 'salt://outside')).toContain('leads out of file_roots');
  expect(await call('cp.get_file_str', 'salt://../secret')).toBe(false);
  expect(await call('cp.get_file_str', 'salt://.git/config')).toBe(false);
});

test('a large file arrives whole, is fetched once, and a damaged copy is replaced', async () => {
  const content = randomBytes(1_500_000);
  writeFileSync(at('salt/big'), content);
  const cache = join(fleet.minion('web1').root, 'var/cache/brine/minion/content');
  const fetchAndFind = async () => {
    expect(await call('cp.get_file', 'salt://big', at('out/big'))).toBe(at('out/big'));
    expect(readFileSync(at('out/big')).equals(content)).toBe(true);
    const sha256 = createHash('sha256').update(content).digest('hex');
    return join(
      cache,
      readdirSync(cache).find((entry) => entry.includes(sha256))!,
      'big',
    );
  };
  const copy = await fetchAndFind();
  const { ino } = statSync(copy);
  expect(statSync(await fetchAndFind()).ino).toBe(ino);
  writeFileSync(copy, Buffer.alloc(content.length));
  expect(readFileSync(await fetchAndFind()).equals(content)).toBe(true);
});

test('folders and templates are copied, and a missing source is a failure', async () => {
  expect(await call('cp.get_dir', 'salt://web/deep', at('out'))).toEqual([at('out/deep/note')]);
  await call('cp.get_template', 'salt://web/deep/note', at('out/a/b'), 'word=hi', 'makedirs=True');
  expect(readFileSync(at('out/a/b'), 'utf8')).toBe('on web1: hi');
  const cached = await call('cp.cache_file', 'salt://web/deep/note');
  expect(cached).toMatch(/files\/base\/web\/deep\/note$/);
  expect(await call('cp.is_cached', 'salt://web/deep/note')).toBe(cached);
  expect((await fleet.brine('web1', 'cp.get_file', 'salt://nothing', at('out/x'))).code).toBe(1);
});

test('a state sees what an earlier one wrote into the tree', async () => {
  const copy = (to: string) => `@ROOT@/out/${to}: {file.managed: [source: 'salt://version']}`;
  fleet.write({
    'salt/version': 'old',
    'salt/update.sls': [
      copy('before'),
      'printf new > @ROOT@/salt/version: cmd.run',
      copy('after'),
    ].join('\n'),
  });
  await call('state.apply', 'update');
  expect(['before', 'after'].map((name) => readFileSync(at('out', name), 'utf8'))).toEqual([
    'old',
    'new',
  ]);
  expect(readFileSync(await call('cp.is_cached', 'salt://version'), 'utf8')).toBe('new');
});

test('a state that is retried sees a file that has come meanwhile', async () => {
  fleet.write({
    'salt/late.sls': `
@ROOT@/out/late:
  file.managed:
    - source: salt://late
    - retry: {attempts: 2, interval: 0}
    - onlyif: if test -e @ROOT@/tried; then echo here > @ROOT@/salt/late; fi; touch @ROOT@/tried`,
  });
  await call('state.apply', 'late');
  expect(readFileSync(at('out/late'), 'utf8')).toBe('here\n');
});

test('a file becomes a folder, and a file again', async () => {
  for (const name of ['issue', 'issue/default', 'issue']) {
    rmSync(at('salt/issue'), { recursive: true, force: true });
    fleet.write({ [`salt/${name}`]: 'same' });
    expect(readFileSync(await call('cp.cache_file', `salt://${name}`), 'utf8')).toBe('same');
  }
});

test("the master's state settings hold for its minions", async () => {
  fleet.write({ 'salt/web/top.sls': "base: {'*': [web]}" });
  expect(await call('state.show_top')).toEqual({ base: ['web'] });
  expect((await fleet.minion('web1').call('state.show_top')).json()).toEqual({
    local: { base: ['web'] },
  });
});

test('brine-cp copies files and folders, bytes and modes', async () => {
  const copy = (...args: string[]) =>
    run(fleet.master.command('brine-cp', '--out=json', 'web1', ...args));
  mkdirSync(at('local/empty'), { recursive: true });
  writeFileSync(at('local/key'), Buffer.of(0, 255, 10));
  chmodSync(at('local/key'), 0o600);
  expect((await copy(at('local/key'), at('out/renamed'))).json()).toEqual({
    web1: { [at('out/renamed')]: true },
  });
  expect((await copy(at('local'), at('out'))).code).toBe(0);
  expect([...readFileSync(at('out/local/key'))]).toEqual([0, 255, 10]);
  expect(statSync(at('out/local/key')).mode & 0o777).toBe(0o600);
  expect(readdirSync(at('out/local/empty'))).toEqual([]);
  expect((await copy(at('local/key'), at('nowhere/key'))).code).toBe(1);
});

test('a run with nothing to change moves no content, in as few round trips for many files', async () => {
  const relay = await Relay.before(fleet.ports.publish_port);
  await fleet.addMinion('far', { config: { publish_port: relay.port } }).start();
  for (const kind of Object.keys(KINDS)) {
    const { first, again } = await applyTwice(fleet, relay, kind, 20);
    expect(first.received, kind).toBeGreaterThan(20 * FILE_BYTES);
    expect(first.roundTrips, kind).toBeGreaterThan(4);
    expect(again.changed, kind).toBe(0);
    // The names and hashes of this tree and those before it.
    expect(again.received, kind).toBeLessThan(3 * FILE_BYTES);
    expect(again.roundTrips, kind).toBeLessThanOrEqual(kind === 'file.recurse' ? 5 : 4);
  }

  // A run that copies no folder is not told what else the tree holds.
  for (let i = 0; i < 500; i += 1) fleet.write({ [`salt/other/${'x'.repeat(100)}${i}`]: '' });
  const { again } = await applyTwice(fleet, relay, 'file.managed', 1);
  expect(again.received).toBeLessThan(3 * FILE_BYTES);
});
