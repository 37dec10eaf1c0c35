import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { followJob } from '../../packages/master/src/client/jobs.ts';
import { Progress } from '../../packages/master/src/rollouts/progress.ts';
import { addMaster, addressOf, Cluster, keyFileOf } from '../support/cluster.ts';
import { checkout, Fleet, run, start, until } from '../support/fleet.ts';
import {
  controlOf,
  heldCommand,
  publish,
  returnsOf,
  stoppedAfter,
  storeOf,
  untilStored,
  withStore,
} from '../support/jobs.ts';
import { need, unmet } from '../support/needs.ts';
import { createDatabase, POSTGRES_NEEDS, query } from '../support/postgres.ts';
import { tracedJob } from '../support/rollouts.ts';

const lacking = unmet(...POSTGRES_NEEDS);

describe.skipIf(lacking)(`two masters on PostgreSQL ${lacking ?? ''}`, () => {
  let cluster: Cluster;
  let fleet: Fleet;
  const ask = async (n: 0 | 1, ...args: string[]) =>
    (await cluster.on(n, 'brine', '--static', ...args)).json();
  const minionCounts = async () =>
    (await cluster.on(0, 'brine-run', 'store.masters'))
      .json()
      .map(({ minions }: { minions: number }) => minions);

  beforeAll(async () => {
    const pillar = { 'pillar/top.sls': 'base: {db: [db]}', 'pillar/db.sls': 'role: db' };
    cluster = await Cluster.start({ web: 0, db: 1 }, pillar, {
      auto_accept: true,
      gather_job_timeout: 30,
    });
    ({ fleet } = cluster);
  });
  afterAll(() => cluster.stop());

  test('a job published on either reaches the minions of both', async () => {
    expect(await minionCounts()).toEqual([1, 1]);
    expect(await ask(0, '*', 'test.ping')).toEqual({ web: true, db: true });
    expect(await ask(1, '*', 'cmd.run', 'echo café')).toEqual({ web: 'café', db: 'café' });
    expect(await ask(0, '-I', 'role:db', 'pillar.get', 'role')).toEqual({ db: 'db' });
    expect((await cluster.on(1, 'brine-run', 'manage.present')).json()).toEqual(['db', 'web']);
    const addresses = await cluster.on(1, 'brine-run', 'manage.present', 'show_ip=True');
    expect(addresses.json()).toEqual({ db: '127.0.0.1', web: '127.0.0.1' });
  });

  test("a state run's progress reaches a caller at the other master", async () => {
    const jobs = [heldCommand(fleet, 'first'), heldCommand(fleet, 'second')] as const;
    const states = jobs.map(({ text }, n) => `step${n}: {cmd.run: [name: '${text}']}`);
    fleet.write({ 'salt/steps.sls': states.join('\n') });
    const control = controlOf(fleet);
    const told: string[] = [];
    const following = followJob(
      control.client,
      await control.publish('db', 'state.apply', ['steps']),
      { answer() {}, progress: (id, text) => void told.push(`${id}: ${text}`) },
    );
    await jobs[0].started();
    jobs[0].release();
    await until('the second state is told of', () => told.join().includes('2 of 2'));
    jobs[1].release();
    await following;
    expect(told.at(-1)).toBe('db: state 2 of 2: step1 (cmd.run)');
  });

  test('a job and its return need no notice', async () => {
    const rename = (from: string, to: string) =>
      query(cluster.postgres.url, `alter function pg_catalog.${from} rename to ${to}`);
    await rename('pg_notify', 'no_notify');
    const answers = await ask(0, 'db', 'test.ping');
    await rename('no_notify', 'pg_notify');
    expect(answers).toEqual({ db: true });
  });

  test('a minion that is on neither is absent at once, and gets a patient job at either', async () => {
    await fleet.minion('db').stop();
    await until('it is unlisted', async () => (await minionCounts()).join() === '1,0');
    // For a few seconds after its key is accepted, a minion is expected at any master.
    const isRefused = async () =>
      (await fleet.brine('--async', '-t', '1', 'db', 'test.ping')).code === 1;
    await until('it is no longer expected', isRefused);
    expect(await ask(0, '-t', '600', 'db', 'test.ping')).toEqual({
      db: 'Minion did not return. [Not connected]',
    });
    const jid = await publish(fleet, '--deliver-within=1h', 'db', 'test.echo', 'later');
    await fleet.minion('db').start();
    await untilStored(fleet, jid, 'returned');
  });

  test('a rollout withdraws a job that the other master has not sent in time, and tries again', async () => {
    const job = tracedJob(fleet);
    const frozen = [fleet.minion('db'), cluster.masters[1]];
    for (const host of frozen) host.signal('SIGSTOP');
    const id = await publish(fleet, '-b1', '-t2', 'db', ...job.words);
    const first = await withStore(fleet, (db) =>
      until('it is queued', async () => (await Progress.read(db, id)).active.get('db')?.jid),
    );
    await untilStored(fleet, first!, 'undelivered');
    for (const host of frozen) host.signal('SIGCONT');
    expect([(await fleet.runner('rollouts.watch', id)).code, job.runs()]).toEqual([0, ['db']]);
  });

  test('a clone at the other master is refused, and the first host keeps the jobs', async () => {
    const clone = cluster.addMinion('web', 1, { grains: { clone: true } }, 'clone');
    const pki = 'var/lib/brine/minion/pki';
    cpSync(join(fleet.minion('web').root, pki), join(clone.root, pki), { recursive: true });
    await clone.launch().logged(/lost the master: another host is connected as web/);
    expect(await ask(1, 'web', 'grains.get', 'clone')).toEqual({ web: '' });
    await clone.stop();
  });

  test('a key that is deleted on one ends its session on the other', async () => {
    const gone = await cluster.addMinion('gone', 1).start();
    expect((await cluster.on(0, 'brine-key', '-y', '--include-accepted', '-r', 'gone')).code).toBe(
      0,
    );
    await cluster.masters[1].logged('gone has gone: its key is no longer accepted');
    await gone.logged("has rejected this minion's key");
    await gone.stop();
    await cluster.on(0, 'brine-key', '-y', '-d', 'gone');
  });

  test('a master with another key does not start', async () => {
    const third = await addMaster(fleet, 'master3');
    rmSync(keyFileOf(third));
    expect(await run(third.command('brine-master'))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('copy its pki/master.key over this one'),
    });
  });

  test('a waiting command rides out a crash of the database', async () => {
    const job = heldCommand(fleet, 'outage');
    const waiting = start(fleet.master.command('brine', '--out=json', 'db', 'cmd.run', job.text));
    await job.started();
    await cluster.postgres.halt();
    expect(await fleet.brine('web', 'test.ping')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('the store postgres://'),
    });
    job.release();
    await cluster.masters[1].logged('cannot store the return of db');
    await cluster.postgres.resume();
    expect((await waiting.done).json()).toEqual({ db: 'outage' });
    expect(job.runs()).toBe(1);
  });

  test("a killed master's minion goes to the other, with the job that it had", async () => {
    const job = heldCommand(fleet, 'killed');
    const { jid } = (await cluster.on(1, 'brine', '--async', 'db', 'cmd.run', job.text)).json();
    await job.started();
    await cluster.masters[1].stop('SIGKILL');
    expect(await ask(0, '*', 'pillar.items')).toEqual({ web: {}, db: { role: 'db' } });
    job.release();
    await untilStored(fleet, jid, 'returned');
    expect(await returnsOf(fleet, jid)).toEqual({ db: 'killed' });
    expect(job.runs()).toBe(1);
  });

  test('a frozen master holds up neither its minions nor brine-call', async () => {
    await cluster.masters[1].start();
    cluster.masters[0].signal('SIGSTOP');
    expect((await fleet.minion('web').call('pillar.items')).json()).toEqual({ local: {} });
    expect(await ask(1, '*', 'test.ping')).toEqual({ web: true, db: true });
    cluster.masters[0].signal('SIGCONT');
    expect(await ask(0, '*', 'test.ping')).toEqual({ web: true, db: true });
  });

  test('a master that is cut off from the database sends its minions to another', async () => {
    const { url } = cluster.postgres;
    await query(url, 'create role third superuser login');
    const database_url = url.replace('brine@', 'third@');
    const third = await addMaster(fleet, 'master3', { config: { database_url } });
    await third.start();
    const master = [third, cluster.masters[0]].map(addressOf);
    await fleet.addMinion('far', { config: { master } }).start();
    await third.logged('far is connected');
    await query(url, 'alter role third nologin');
    await query(
      url,
      "select pg_terminate_backend(pid) from pg_stat_activity where usename = 'third'",
    );
    await cluster.masters[0].logged('far is connected');
    expect(await ask(0, 'far', 'test.ping')).toEqual({ far: true });
  });

  test('a master whose key was rotated joins those that still have the old one', async () => {
    const rotated = await addMaster(fleet, 'rotated');
    expect((await run(rotated.command('brine-key', '-y', '--rotate-master'))).code).toBe(0);
    expect(readFileSync(keyFileOf(rotated))).not.toEqual(readFileSync(keyFileOf(fleet.master)));
    await rotated.start();
    const ping = await run(rotated.command('brine', '--out=json', 'far', 'test.ping'));
    expect(ping.json()).toEqual({ far: true });
  });
});

test('store.move takes a store of format 2 to PostgreSQL whole', async (t) => {
  need(t, ...POSTGRES_NEEDS);
  const fleet = await stoppedAfter(
    t,
    Fleet.create({ config: { database_url: undefined, keep_jobs_seconds: 0 } }),
  );
  const { url } = await stoppedAfter(t, createDatabase());
  const restore = () =>
    cpSync(join(checkout, 'test/formats/2/master'), join(storeOf(fleet), '..'), {
      recursive: true,
    });
  const contents = async () => [
    (await fleet.key('-F')).stdout,
    (await fleet.runner('--out=raw', 'jobs.list_job', '20261225194800442799')).stdout,
  ];
  restore();
  const before = await contents();
  expect(before.join()).toMatch(/web: .*'return': 'stored'/s);

  fleet.master.configure({ database_url: url });
  expect((await run(fleet.master.command('brine-master'))).stderr).toContain(
    'brine-run store.move',
  );
  expect((await fleet.runner('store.move')).json()).toMatchObject({ keys: 1, minions: 1 });
  expect(existsSync(`${storeOf(fleet)}.moved`)).toBe(true);
  expect(await contents()).toEqual(before);
  await fleet.master.start();
  expect(await fleet.ask('--preview-target', '-C', 'G@os:Debian and I@port:80')).toEqual(['web']);

  restore();
  expect((await fleet.runner('store.move')).stderr).toContain('stop brine-master first');
  await fleet.master.stop();
  expect(await fleet.runner('store.move')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('two stores cannot be merged'),
  });
  expect(existsSync(storeOf(fleet))).toBe(true);
});

test('a database that cannot be reached is named, without its password', async (t) => {
  const database_url = 'postgres://brine:hunter2@/brine?host=@ROOT@&password=hunter2';
  const fleet = await stoppedAfter(t, Fleet.create({ config: { database_url } }));
  for (const name of ['brine-master', 'brine-key']) {
    const { code, stderr } = await run(fleet.master.command(name));
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/^ERROR: the store postgres:.*ENOENT.*\n$/),
    ]);
    expect(stderr).not.toContain('hunter2');
  }
});
