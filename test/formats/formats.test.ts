import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { expect, test, type TestContext } from 'vitest';
import { loadMinionConfig } from '../../packages/common/src/config/minion.ts';
import { Journal } from '../../packages/minion/src/daemon/journal.ts';
import { checkout, Fleet, run, until, type Host } from '../support/fleet.ts';
import { journalOf, linesIn, publish, returnsOf, statusOf } from '../support/jobs.ts';
import { stoppedAfter, storeOf, untilStored } from '../support/jobs.ts';
import { need } from '../support/needs.ts';

const JOBS = {
  returned: '20261225143912479500',
  cutOff: '20261225143913646108',
  inJournal: '20261225143914229831',
  queued: '20261225143920621101',
  missed: '20261225143920766182',
};

const dataOf = (host: Host) => join(host.root, 'var/lib/brine', host.role);

async function restored(t: TestContext) {
  const config = { auto_accept: false, keep_jobs_seconds: 0 };
  const fleet = await stoppedAfter(t, Fleet.create({ config }));
  const web = fleet.addMinion('web');
  const fixture = join(checkout, 'test/formats/1');
  for (const host of fleet.hosts) {
    cpSync(join(fixture, host.role), dataOf(host), { recursive: true, verbatimSymlinks: true });
  }
  cpSync(join(fixture, 'grains'), join(web.etc, 'grains'));
  return { fleet, web };
}

test.concurrent('a master and a minion carry on from the files of format 1', async (t) => {
  const { fleet, web } = await restored(t);
  expect(new Journal(loadMinionConfig(web.etc).config).hasTaken(JOBS.returned)).toBe(true);
  await fleet.master.start();
  expect((await fleet.key('--out=json')).json()).toEqual({
    minions: ['web'],
    minions_pre: ['new'],
    minions_rejected: ['old'],
    minions_denied: ['web'],
  });
  expect(await fleet.ask('--preview-target', '-C', 'G@rack:row:7 and I@port:80')).toEqual(['web']);
  const { stdout } = await fleet.runner('--out=raw', 'jobs.lookup_jid', JOBS.returned);
  expect(stdout).toContain("[1.0, 18446744073709551616, {2: 'two', 1: 'one'}]");
  expect(await statusOf(fleet, JOBS.missed)).toEqual({ web: 'never delivered' });

  await web.start();
  await untilStored(fleet, JOBS.cutOff, 'interrupted');
  expect(Object.values((await returnsOf(fleet, JOBS.cutOff)).web)).toMatchObject([
    { __id__: 'first', result: true },
    { __id__: 'interrupted' },
  ]);
  for (const [jid, value] of [
    [JOBS.inJournal, 'kept'],
    [JOBS.queued, 'queued'],
  ] as const) {
    await untilStored(fleet, jid, 'returned');
    expect(await returnsOf(fleet, jid)).toEqual({ web: value });
  }
  expect(await fleet.ask('web', 'grains.item', 'roles', 'rack')).toEqual({
    web: { roles: ['web', 'café'], rack: { row: 7, load: 1, spare: null, mode: '0644' } },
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

test.concurrent('a newer store is refused by name', async (t) => {
  const { fleet } = await restored(t);
  new Database(storeOf(fleet)).exec('update meta set format = 99');
  expect(await run(fleet.master.command('brine-master'))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(
      `${storeOf(fleet)} has format 99; this release of Brine reads up to 2`,
    ),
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
