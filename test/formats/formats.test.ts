import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, test, type TestContext } from 'vitest';
import { loadMinionConfig } from '../../packages/common/src/config/minion.ts';
import { toPlain } from '../../packages/common/src/values/convert.ts';
import { keptPart } from '../../packages/minion/src/functions/schedule/pillar-part.ts';
import { Journal } from '../../packages/minion/src/journal/journal.ts';
import { checkout, Fleet, run, until, type Host } from '../support/fleet.ts';
import { journalOf, linesIn, publish, returnsOf } from '../support/jobs.ts';
import { stoppedAfter, storeOf, untilStored } from '../support/jobs.ts';
import { need } from '../support/needs.ts';

const dataOf = (host: Host) => join(host.root, 'var/lib/brine', host.role);

async function restored(t: TestContext) {
  const config = { auto_accept: false, keep_jobs_seconds: 0 };
  const fleet = await stoppedAfter(t, Fleet.create({ config }));
  const web = fleet.addMinion('web');
  const fixture = join(checkout, 'test/formats/2');
  for (const host of fleet.hosts) {
    cpSync(join(fixture, host.role), dataOf(host), { recursive: true, verbatimSymlinks: true });
  }
  cpSync(join(fixture, 'etc'), web.etc, { recursive: true });
  return { fleet, web };
}

test.concurrent('a job that was cut off is read from a journal of format 1', async (t) => {
  const { web } = await restored(t);
  cpSync(join(checkout, 'test/formats/journal-1'), journalOf(web), { recursive: true });
  const [journal, jid] = [new Journal(loadMinionConfig(web.etc).config), '20261225143913646108'];
  expect(journal.unfinished()).toContain(jid);
  expect(Object.values(toPlain(journal.states(jid)))).toMatchObject([{ __id__: 'first' }]);
});

test.concurrent('a new store has the tables and indexes of one that was migrated', async (t) => {
  const fleets = [(await restored(t)).fleet, await stoppedAfter(t, Fleet.create())];
  const shapes = [];
  for (const fleet of fleets) {
    expect((await fleet.key('-L')).code).toBe(0);
    const all = (text) => new Database(storeOf(fleet)).prepare(text).all();
    shapes.push([
      all(
        `select t.name as tab, c.* from sqlite_schema t, pragma_table_info(t.name) c order by 1, 2`,
      ),
      all(`select t.name as tab, i.name as idx, i."unique", i.partial, c.name
           from sqlite_schema t, pragma_index_list(t.name) i, pragma_index_info(i.name) c
           order by 1, 2, c.seqno`),
    ]);
  }
  expect(shapes[1].flat().length).toBeGreaterThan(100);
  expect(shapes[1]).toEqual(shapes[0]);
});

test.concurrent('a master and a minion carry on from the files of format 2', async (t) => {
  const { fleet, web } = await restored(t);
  const asked = async (...args: string[]) => (await fleet.runner(...args)).json();
  const [finished, unfinished] = ['20261225194759551443', '20261225194802575237'];
  fleet.write({
    'salt/later.sls': 'a: {local.test.echo: [tgt: web, arg: [{{ data.data.word }}]]}',
  });
  fleet.master.configure({ reactor: [{ 'app/later': ['salt://later.sls'] }] });
  expect(await asked('mine.get', '*', 'said')).toEqual({ web: 'café' });
  expect(await asked('rollouts.list')).toMatchObject({
    [finished]: { State: 'finished' },
    [unfinished]: { State: 'running' },
  });
  expect(await returnsOf(fleet, finished)).toEqual({ web: 'rolled' });
  expect(await returnsOf(fleet, '20261225194800442799')).toEqual({ web: 'stored' });
  expect(JSON.stringify(await returnsOf(fleet, '20261225194759731113'))).toContain(
    '{"web":"orchestrated"}',
  );
  expect(toPlain(keptPart(loadMinionConfig(web.etc).config))).toEqual({
    schedule: { from_pillar: { function: 'test.echo', args: ['daily'], days: 1 } },
  });

  await fleet.master.start();
  // It may as well be a backup that was restored on a new host.
  expect(fleet.master.log).toContain('this host has no record of deleted keys');
  expect(await fleet.ask('--preview-target', '-C', 'G@os:Debian and I@port:80')).toEqual(['web']);
  await web.start();
  expect(await asked('rollouts.watch', unfinished)).toMatchObject({ web: 'awaited', retcode: 0 });
  await untilStored(fleet, '20261225194812932801', 'returned');
  expect(await returnsOf(fleet, '20261225194812932801')).toEqual({ web: 'journalled' });
  expect(await fleet.ask('web', 'mine.get', 'web', 'guarded')).toEqual({ web: {} });
  expect(await asked('mine.get', '*', 'guarded')).toEqual({ web: 'hidden' });
  expect((await fleet.ask('web', 'schedule.list', 'return_yaml=False')).web.saved).toMatchObject({
    args: ['stored'],
    days: 1,
  });

  // The grains that were stored are the approved ones.
  fleet.write({ 'pillar/top.sls': "base: {'G@role:new': [new]}", 'pillar/new.sls': 'new: secret' });
  await web.call('grains.setval', 'role', 'new');
  expect((await web.call('pillar.items')).stdout).toContain('pillar.approve web');

  // One reaction had begun, one runner was waiting its turn, and one event was yet to be rendered.
  await fleet.master.logged(/runner\.test\.sleep.*may not have finished/s);
  await until('the other two have run', async () => {
    const jobs = Object.values(await asked('jobs.list_jobs')).map(
      (job) => `${job.Function} ${job.Arguments}`,
    );
    return (
      jobs.includes('test.echo queued') &&
      jobs.filter((job) => job.startsWith('mine.update')).length === 2
    );
  });
});

const newer = (path: string) => `${path} has format 2; this release of Brine reads up to 1`;

test.concurrent.for([
  ['master', 'pki/master.key'],
  ['minion', 'pki/minion.key'],
  ['minion', 'pki/master.pub'],
  ['minion', 'journal/journal.json'],
] as const)(
  "a newer format of the %s's %s is refused by name, and left as it is",
  async ([role, file], t) => {
    const { fleet, web } = await restored(t);
    const host = role === 'master' ? fleet.master : web;
    const path = join(dataOf(host), file);
    writeFileSync(path, '{"format": 2}');
    if (file.endsWith('.pub')) await fleet.master.start();
    await host.launch().logged(newer(path));
    expect(readFileSync(path, 'utf8')).toBe('{"format": 2}');
  },
);

test.concurrent.for([
  [99, '; this release of Brine reads up to 3'],
  [1, ', which no release of Brine wrote'],
])('a store of format %i is refused by name', async ([format, why], t) => {
  const { fleet } = await restored(t);
  new Database(storeOf(fleet)).exec(`update meta set format = ${format}`);
  expect(await run(fleet.master.command('brine-master'))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`${storeOf(fleet)} has format ${format}${why}`),
  });
});

test.concurrent('a backup of a running master restores its keys and jobs', async (t) => {
  need(t, 'sqlite3');
  const fleet = await stoppedAfter(t, Fleet.start({ web: {} }));
  const [data, backup] = [dataOf(fleet.master), join(fleet.root, 'backup')];
  const jid = await publish(fleet, 'web', 'test.echo', 'before');
  await untilStored(fleet, jid, 'returned');
  const marks = join(fleet.root, 'marks');
  await fleet.minion('web').stop();
  const queued = await publish(fleet, '--deliver-within=1h', 'web', 'cmd.run', `echo >> ${marks}`);
  cpSync(join(data, 'pki'), join(backup, 'pki'), { recursive: true });
  const copy = await run(['sqlite3', storeOf(fleet), `.backup ${backup}/store.sqlite`]);
  expect(copy.code).toBe(0);
  await fleet.minion('web').start();
  const done = join(journalOf(fleet.minion('web')), 'done', queued);
  await until('the minion has given up its return', () => existsSync(done));

  await fleet.master.stop('SIGKILL');
  rmSync(data, { recursive: true });
  cpSync(backup, data, { recursive: true });
  fleet.master.configure({ auto_accept: false });
  await fleet.master.start();
  expect(await fleet.ask('--deliver-within=1m', 'web', 'cmd.run', 'echo after')).toEqual({
    web: 'after',
  });
  expect(await returnsOf(fleet, jid)).toEqual({ web: 'before' });
  await untilStored(fleet, queued, 'returned');
  expect((await returnsOf(fleet, queued)).web).toContain('already run');
  expect(linesIn(marks)).toHaveLength(1);
});
