import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { loadMinionConfig } from '../../packages/common/src/config/minion.ts';
import { logTo } from '../../packages/common/src/log/log.ts';
import { decode, encode } from '../../packages/common/src/protocol/codec.ts';
import { toPlain } from '../../packages/common/src/values/convert.ts';
import { specOf } from '../../packages/master/src/jobs/describe.ts';
import { allJobs, readReturn } from '../../packages/master/src/store/jobs.ts';
import { MasterLink } from '../../packages/minion/src/link/master-link.ts';
import { Cluster } from '../support/cluster.ts';
import { Fleet, start, until, type Host } from '../support/fleet.ts';
import { heldCommand, journalOf, linesIn, publish, returnsOf } from '../support/jobs.ts';
import { stoppedAfter, untilStored, withStore } from '../support/jobs.ts';
import { need } from '../support/needs.ts';
import { POSTGRES_NEEDS } from '../support/postgres.ts';

const TOP = "base: {'*': [data]}";
const mark = (file: string) => ({ function: 'cmd.run', args: [`echo $$ | tee -a @ROOT@/${file}`] });
const markOnMaster = (file: string) => ({
  function: 'salt.cmd',
  args: ['cmd.run', ...mark(file).args],
});
const marks = (fleet: Fleet, file: string) => linesIn(join(fleet.root, file));
const waiting = (minion: Host) =>
  readdirSync(journalOf(minion)).filter((name) => /^s\d+\.return$/.test(name));
const isIdle = (minion: Host) =>
  !readdirSync(journalOf(minion)).some((name) => name.endsWith('.job'));

/** The stored returns of one function on one minion, the oldest first. */
async function stored(fleet: Fleet, minion: string, fun: string) {
  return withStore(fleet, async (db) => {
    const found = [];
    for (const job of await allJobs(db)) {
      const returned = specOf(job).calls[0].fun === fun && (await readReturn(db, job.jid, minion));
      if (returned) found.push({ jid: job.jid, value: toPlain(decode(returned.value)) });
    }
    return found;
  });
}
const firstStored = (...what: Parameters<typeof stored>) =>
  until(`${what[2]} is stored`, async () => (await stored(...what))[0]);

let fleet: Fleet;
beforeAll(async () => {
  const files = { 'pillar/top.sls': TOP, 'pillar/data.sls': '{}' };
  const schedule = { tick: { ...markOnMaster('ticks'), days: 1, run_on_start: true } };
  fleet = await Fleet.start({ web: {} }, files, { config: { schedule } });
});
afterAll(() => fleet.stop());

const ask = async (...args: string[]) => (await fleet.ask('web', ...args)).web;

test('a job that is added runs, is a job on the master with an event, and is saved', async () => {
  const listener = start(fleet.master.command('brine-run', 'state.event', 'salt/job/*/ret/web'));
  const job = ['function=test.echo', 'job_args=[hello]', 'seconds=1', 'metadata={team: ops}'];
  expect(await ask('schedule.add', 'greet', ...job)).toEqual({
    result: true,
    comment: 'Added job: greet to schedule.',
    changes: { greet: 'added' },
  });
  const line = await until('an event', () =>
    /\{.*"schedule": "greet".*\}\n/.exec(listener.seen.stdout),
  );
  listener.child.kill();
  const event = JSON.parse(line[0]);
  expect(event).toMatchObject({
    id: 'web',
    fun: 'test.echo',
    fun_args: ['hello'],
    return: 'hello',
    retcode: 0,
    schedule: 'greet',
    metadata: { team: 'ops' },
  });
  expect(await returnsOf(fleet, event.jid)).toEqual({ web: 'hello' });
  expect((await fleet.runner('jobs.list_jobs')).json()[event.jid]).toMatchObject({
    Function: 'test.echo',
    Arguments: ['hello'],
    Target: 'web',
  });

  await ask('schedule.modify', 'greet', 'when=2099-01-01 5pm', 'persist=False');
  expect(await ask('schedule.show_next_fire_time', 'greet')).toEqual({
    result: true,
    next_fire_time: '2099-01-01T17:00:00',
  });
  const file = join(fleet.minion('web').etc, 'minion.d/_schedule.conf');
  expect(readFileSync(file, 'utf8')).toContain('seconds: 1');
  expect(await ask('schedule.list')).toContain('saved: false');
  await ask('schedule.save');
  expect(readFileSync(file, 'utf8')).toContain('when: 2099-01-01 5pm');
});

test("the schedule follows pillar, whose jobs are not the minion's to change", async () => {
  const schedule = { quiet: { ...mark('quiet'), days: 1, return_job: false }, bad: { cron: 'x' } };
  fleet.write({ 'pillar/data.sls': JSON.stringify({ schedule }) });
  await ask('saltutil.refresh_pillar');
  await fleet.minion('web').logged('the scheduled job bad will not run: function:');
  expect(await ask('schedule.run_job', 'quiet')).toMatchObject({ result: true });
  await until('it has run', () => marks(fleet, 'quiet').length === 1);
  expect(await ask('schedule.delete', 'quiet')).toMatchObject({ result: false });

  fleet.write({ 'pillar/data.sls': '{}' });
  await ask('pillar.items');
  expect(await ask('schedule.list', 'where=pillar')).toBe('schedule: {}\n');
  expect(await stored(fleet, 'web', 'cmd.run')).toEqual([]);
});

test('schedule.reload has the daemon read its config files again', async () => {
  const job = { function: 'test.ping', when: '2099-02-03 4pm' };
  const folder = join(fleet.minion('web').etc, 'minion.d');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'written.conf'), JSON.stringify({ schedule: { written: job } }));
  expect(await ask('schedule.show_next_fire_time', 'written')).toMatchObject({
    next_fire_time: null,
  });
  expect(await ask('schedule.reload')).toMatchObject({ result: true });
  expect(await ask('schedule.show_next_fire_time', 'written')).toEqual({
    result: true,
    next_fire_time: '2099-02-03T16:00:00',
  });
});

test('maxrunning counts a run that an earlier daemon started', async () => {
  const command = heldCommand(fleet, 'slow');
  const schedule = {
    slow: { function: 'cmd.run', args: [command.text], days: 1, run_on_start: true },
  };
  const minion = await fleet.addMinion('slow', { config: { schedule } }).start();
  await command.started();
  await minion.stop('SIGKILL');
  await minion.start();
  expect((await minion.call('schedule.job_status', 'slow')).json().local).toMatchObject({
    _skip_reason: 'maxrunning',
  });
  expect((await minion.call('saltutil.running')).json().local).toMatchObject([
    { schedule: 'slow' },
  ]);
  command.release();
  expect(await firstStored(fleet, 'slow', 'cmd.run')).toMatchObject({ value: 'slow' });
  expect(command.runs()).toBe(1);
  await minion.stop();
});

test('a report is stored once, and never under the jid of another job', async () => {
  const jid = await publish(fleet, 'web', 'test.echo', 'real');
  await untilStored(fleet, jid, 'returned');
  const { config } = loadMinionConfig(fleet.addMinion('other').etc);
  const log = logTo('silent', () => {});
  const link = new MasterLink({ id: 'other', role: 'daemon', config, journal: 'j', log });
  const call = encode({ fun: 'test.echo', args: [], kwargs: {}, schedule: 'x' });
  const returned = { retcode: 0, success: true, out: 'nested', interrupted: false } as const;
  const claims = [
    '20200102030405000006',
    '20200102030405000006',
    jid,
    '2999'.padEnd(20, '01'),
    '0'.repeat(20),
  ];
  for (const [i, claimed] of claims.entries()) {
    const report = { ...returned, token: randomUUID(), jid: claimed, call, value: encode(i) };
    await Promise.all([link.ask('scheduledReturn', report), link.ask('scheduledReturn', report)]);
  }
  await link.close();
  const jids = (await stored(fleet, 'other', 'test.echo'))
    .sort((a, b) => a.value - b.value)
    .map((row) => row.jid);
  const thisYear = expect.stringMatching(`^${jid.slice(0, 4)}`);
  expect(jids).toEqual([
    claims[0],
    expect.stringMatching(/^20200102030405/),
    thisYear,
    thisYear,
    thisYear,
  ]);
  expect(await returnsOf(fleet, jid)).toEqual({ web: 'real' });
});

test("the master's own schedule starts runners", async () => {
  await until('the runner has run', () => marks(fleet, 'ticks').length > 0);
  expect(marks(fleet, 'ticks')).toHaveLength(1);
});

test('jobs run while the master is away, through a restart, and report when it is back', async (t) => {
  const pillar = {
    password: 'not for the disk',
    schedule: { beat: { ...mark('beats'), seconds: 1 } },
  };
  const files = {
    'pillar/top.sls': TOP,
    'pillar/data.sls': JSON.stringify(pillar),
    'salt/boot.sls': 'echo up >> @ROOT@/boots: cmd.run',
  };
  const config = { startup_states: 'sls', sls_list: ['boot'], mine_functions: { 'test.ping': [] } };
  const away = await stoppedAfter(t, Fleet.start({ db: { config } }, files));
  const db = away.minion('db');
  await firstStored(away, 'db', 'state.sls');
  const mine = async () => (await away.runner('mine.get', 'db', 'test.ping')).json();
  await until('the mine is filled', async () => (await mine()).db);
  const kept = join(journalOf(db), '../pillar-schedule');
  expect(statSync(kept).mode & 0o777).toBe(0o600);
  expect(readFileSync(kept, 'latin1')).not.toContain(pillar.password);

  await away.master.stop('SIGKILL');
  await db.stop();
  const before = marks(away, 'beats').length;
  db.launch();
  await until('it runs alone', () => marks(away, 'beats').length > before + 1);
  expect(marks(away, 'boots')).toHaveLength(1);
  await away.master.start();
  await until('the startup states have run again', () => marks(away, 'boots').length === 2);
  await away.master.stop();
  await away.master.start();
  await until('it is back', () => db.log.split('connected to the master').length === 4);

  away.write({ 'pillar/data.sls': '{}' });
  await away.ask('db', 'saltutil.refresh_pillar');
  await until('all is reported', () => isIdle(db));
  const reported = await stored(away, 'db', 'cmd.run');
  const ran = reported.map(({ value }) => value).filter((value) => !value.includes('interrupted'));
  expect(ran).toEqual(marks(away, 'beats'));
  expect([marks(away, 'boots').length, existsSync(kept)]).toEqual([2, false]);
});

test('the oldest runs give way when their share of the journal is full', async (t) => {
  const lone = await stoppedAfter(t, Fleet.create());
  const job = { function: 'test.echo', args: ['x'.repeat(10_000)], days: 1, run_on_start: true };
  const schedule = { a: job, b: job, c: job, d: job };
  const config = { schedule, journal_max_mb: 0.1, file_client: 'local' };
  const minion = lone.addMinion('lone', { config }).launch();
  await minion.logged('the scheduled job b are being dropped');
  await expect.poll(() => waiting(minion), { timeout: 30_000 }).toHaveLength(2);
});

test('with two masters each run happens once and is stored once, though one is killed', async (t) => {
  need(t, ...POSTGRES_NEEDS);
  const schedule = {
    daily: { ...markOnMaster('daily'), days: 1, run_on_start: true },
    tick: { ...markOnMaster('ticks'), cron: '* * * * * */3' },
  };
  const cluster = await stoppedAfter(t, Cluster.start({}, {}, { schedule }));
  const { fleet: shared, masters } = cluster;
  const beat = { ...mark('beats'), seconds: 1 };
  const db = await cluster.addMinion('db', 1, { schedule: { beat } }).start();
  await until('it has run twice', () => marks(shared, 'beats').length > 1);
  await masters[1].stop('SIGKILL');
  const [beatsBefore, ticksBefore] = [marks(shared, 'beats').length, marks(shared, 'ticks').length];
  await until('both go on', () => marks(shared, 'beats').length > beatsBefore + 2);
  await until('the runner has run again', () => marks(shared, 'ticks').length > ticksBefore);

  await db.call('--local', 'schedule.disable');
  await until('all is reported', () => isIdle(db));
  const reported = await stored(shared, 'db', 'cmd.run');
  expect(reported.map(({ value }) => value)).toEqual(marks(shared, 'beats'));
  expect(marks(shared, 'daily')).toHaveLength(1);
});
