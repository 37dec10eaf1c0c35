import { copyFileSync, existsSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Fleet, program, run, until, type Host } from '../support/fleet.ts';

const FILES = {
  'salt/motd': 'hello',
  'salt/steps.sls': `
first: {cmd.run: [name: 'touch @ROOT@/began; timeout 60 sh -c "until [ -e @ROOT@/go ]; do sleep 0.1; done"']}
second: {cmd.run: [name: touch @ROOT@/second]}
third: {cmd.run: [name: touch @ROOT@/third]}`,
  'bin/brine-key': `#!/bin/sh\nexec ${program('brine-key').join(' ')} "$@"`,
};

let fleet: Fleet;
const at = (name: string) => join(fleet.root, name);
const runner = async (...args: string[]) => (await fleet.runner(...args)).json();

beforeAll(async () => {
  const minions = { web: { config: { grains: { role: 'web' } } }, db: {} };
  fleet = await Fleet.start(minions, FILES);
});
afterAll(() => fleet.stop());

test('a state run pauses, resumes, and ends at a soft kill', async () => {
  const ask = async (...args: string[]) => (await fleet.ask('web', ...args)).web;
  const { jid } = (
    await fleet.brine('--async', '--out=json', 'web', 'state.apply', 'steps')
  ).json();
  await until('the run has begun', () => existsSync(at('began')));
  await ask('state.pause', jid);
  fleet.write({ go: '' });
  await ask('state.soft_kill', jid, 'third');
  expect(await ask('state.get_pauses')).toEqual({ [jid]: { __all__: {}, third: { kill: true } } });
  expect(await ask('saltutil.clear_cache')).toContain('"state.apply" is running');
  expect(existsSync(at('second'))).toBe(false);

  await ask('state.pause', jid, 'duration=1');
  const { web } = await until('the run has ended', async () => {
    const { Result } = (await runner('jobs.print_job', jid))[jid];
    return Result.web && Result;
  });
  expect(web.retcode).toBe(2);
  expect(JSON.stringify(web.return)).toContain('not run because of state.soft_kill');
  expect([existsSync(at('second')), existsSync(at('third'))]).toEqual([true, false]);
  expect(await ask('state.pause', jid)).toContain('is not running here');
  expect(await ask('state.get_pauses')).toEqual({});
});

test('clear_cache removes fetched files, which are then fetched again', async () => {
  const { db: copy } = await fleet.ask('db', 'cp.cache_file', 'salt://motd');
  expect(await fleet.ask('db', 'saltutil.clear_cache')).toEqual({ db: true });
  expect(existsSync(copy)).toBe(false);
  expect(readdirSync(at('db/var/cache/brine/minion/content'))).toEqual([]);
  expect(await fleet.ask('db', 'cp.get_file_str', 'salt://motd')).toEqual({ db: 'hello' });
});

test('surveys group answers, and the job runners find those jobs', async () => {
  expect(await runner('survey.hash', '*', 'test.echo', 'text=a')).toEqual([
    { pool: ['db', 'web'], result: 'a' },
  ]);
  const { stderr } = await fleet.runner('survey.diff', '*', 'grains.get', 'id');
  expect(stderr).toContain('--- db\n+++ web\n@@ -1 +1 @@\n-db\n+web\n');
  const [echo, last] = await runner('jobs.list_jobs_filter', '2');
  expect([echo.Function, last.Function]).toEqual(['test.echo', 'grains.get']);
  expect(await runner('jobs.last_run', 'function=test.e*')).toMatchObject({
    [echo.JID]: { Result: { web: { return: 'a' } } },
  });
  expect(await runner('jobs.last_run', 'target=nobody')).toBe(false);
});

test('the master tells its settings, matches and addresses', async () => {
  const answers = await Promise.all([
    runner('config.get', 'file_roots:base'),
    runner('match.compound_matches', 'G@role:web', 'web'),
    runner('match.compound_matches', 'G@role:web', 'db'),
    runner('manage.present', 'show_ip=True'),
  ]);
  expect(answers).toEqual([
    [at('salt')],
    { res: 'web' },
    { res: false },
    { db: '127.0.0.1', web: '127.0.0.1' },
  ]);
});

test('a runner in the background is kept as a job, and an unknown one fails at once', async () => {
  const { jid } = await runner(
    '--async',
    'salt.cmd',
    'cmd.run',
    `until [ -e ${at('end')} ]; do sleep 0.1; done; echo over`,
    'python_shell=True',
    'timeout=60',
  );
  expect(Object.values(await runner('jobs.status', jid))).toEqual(['running']);
  fleet.write({ end: '' });
  const ending = await until('it has ended', async () =>
    Object.values(await runner('jobs.lookup_jid', jid)).at(0),
  );
  expect(ending).toMatchObject({ return: 'over', success: true });
  expect(await fleet.runner('--async', 'no.such')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("'no.such' is not available"),
  });
  expect((await fleet.runner('--show-jid', 'test.arg')).stderr).toMatch(/^jid: \d{20}$/m);
});

test('--progress counts minions on stderr', async () => {
  const ran = await fleet.brine('--progress', '--static', '--out=json', '*', 'test.ping');
  expect(ran.json()).toEqual({ db: true, web: true });
  expect(ran.stderr).toMatch(/^\[#{10} {10}\] 1 of 2 minions\n\[#{20}\] 2 of 2 minions\n$/);
});

test('a key is made and accepted before its minion exists', async () => {
  await fleet.master.stop();
  fleet.master.configure({ auto_accept: false });
  await fleet.master.start();
  const generate = (id: string) =>
    fleet.key('--gen-keys', id, '--gen-keys-dir', at('keys'), '--out=json');
  const made = (await generate('new')).json();
  expect(statSync(made.key).mode & 0o777).toBe(0o600);
  expect((await generate('new')).stderr).toContain('new.key exists');
  expect((await generate('../up')).stderr).toContain('not a valid minion id');
  expect((await fleet.key('-y', '--accept-file', made.key)).stderr).toContain('not a .pub file');
  expect(await fleet.key('-y', '--accept-file', (await generate('db')).json().pub)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('db has another key'),
  });
  expect((await fleet.key('-y', '--accept-file', made.pub)).code).toBe(0);

  const minion = fleet.addMinion('new');
  const pki = join(minion.root, 'var/lib/brine/minion/pki');
  mkdirSync(pki, { recursive: true });
  copyFileSync(made.key, join(pki, 'minion.key'));
  await minion.start();
  expect(await fleet.ask('new', 'key.finger')).toEqual({ new: made.finger });
});

test("minion.list gives the keys of this host's master, and nothing elsewhere", async () => {
  const env = { PATH: `${at('bin')}:${process.env.PATH}` };
  const listed = await run(
    fleet.master.command('brine-run', '--out=json', 'salt.cmd', 'minion.list'),
    { env },
  );
  expect(listed.json()).toMatchObject({
    minions: expect.arrayContaining(['db', 'web']),
    minions_pre: [],
  });
  expect((await fleet.minion('db').call('--local', 'minion.list')).json().local.minions).toEqual(
    [],
  );
});

function otherMaster(folder: string, config: Record<string, unknown>): Host {
  return fleet.addHost('master', folder, {
    config: { file_roots: { base: ['@ROOT@/salt'] }, ...config },
  });
}

test('a master does not start with settings that it cannot honour', async () => {
  fleet.write({ 'rules.yaml': '- go', 'salt/_pillar/file.py': "__virtualname__ = 'own'" });
  const schedule = { update: { function: 'no.such', seconds: 5 }, bad: { seconds: 5 } };
  const master = otherMaster('refusing', {
    ext_pillar: [{ git: [] }, { own: null }],
    reactor: '@ROOT@/rules.yaml',
    schedule,
  });
  const { code, stderr } = await run(master.command('brine-master'));
  expect(code).toBe(1);
  expect(stderr).toMatch(/master:3: ext_pillar: .*'git'/);
  expect(stderr).not.toContain("'own'");
  expect(stderr).toMatch(/rules.yaml: reactor: .*expected a tag/);
  expect(stderr).toContain("the scheduled job update: 'no.such' is not available");
  expect(stderr).toContain('the scheduled job bad: function');
  const ignored_settings = ['schedule:update', 'schedule:bad'];
  master.configure({ ext_pillar: [{ own: null }], reactor: undefined, ignored_settings });
  expect((await run(master.command('brine-master', '--check-config'))).code).toBe(0);
});

test("state.check with no target checks the master's reactor files and both configs", async () => {
  fleet.write({
    'salt/plain.sls': 'a:\n  local.test.ping: []',
    'salt/templated.sls':
      '{# x\n  runner.old.one: #}\n{{ tag }}:\n  runner.jobs.lsit_jobs:\n  wheel.key.accept:',
    'checked/etc/minion': 'engines: [a]\nignored_settings: []',
  });
  const master = otherMaster('checked', {
    reactor: [{ go: ['salt://plain.sls', 'salt://templated.sls'] }],
    event_return: 'mysql',
  });
  const { code, stdout } = await run(master.command('brine-run', 'state.check'));
  expect(code).toBe(1);
  expect(stdout).toMatch(/minion:1: error: engines:/);
  expect(stdout).toMatch(/plain.sls:2: error: reactor: tgt:/);
  expect(stdout).toMatch(/templated.sls:4: error: reactor: 'jobs.lsit_jobs' is not available/);
  expect(stdout).toMatch(/master:\d+: error: event_return: there is no returner 'mysql'/);
  expect(stdout).not.toMatch(/old.one|key.accept/);
});
