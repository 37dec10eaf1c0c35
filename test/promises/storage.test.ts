import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as wait } from 'node:timers/promises';
import Database from 'libsql';
import { expect, test, type TestContext } from 'vitest';
import { Fleet, until, type Host } from '../support/fleet.ts';
import { controlOf, heldCommand, journalOf, publish, returnsOf } from '../support/jobs.ts';
import { statusOf, stoppedAfter, storeOf, untilStored, withStore } from '../support/jobs.ts';
import { need } from '../support/needs.ts';

/** Starts a host whose data lies on 2 MB of its own, and gives the ways to fill and free that. */
async function onSmallDisk(t: TestContext, host: Host, path = 'var/lib') {
  const folder = join(host.root, path);
  mkdirSync(folder, { recursive: true });
  const script = 'mount -t tmpfs -o size=2m,nr_inodes=200 small "$0" && echo ready && exec cat';
  const holder = spawn('unshare', ['-m', 'sh', '-c', script, folder]);
  t.onTestFinished(() => void holder.kill());
  await once(holder.stdout, 'data');
  host.options.prefix = ['nsenter', '-t', String(holder.pid), '-m'];
  await host.start();
  const filler = `/proc/${holder.pid}/root${folder}/filler`;
  return {
    fill: () => expect(() => writeFileSync(filler, Buffer.alloc(3e6))).toThrow('ENOSPC'),
    useUpInodes: () =>
      expect(() => {
        for (let i = 0; i < 200; i += 1) writeFileSync(`${filler}${i}`, '');
      }).toThrow('ENOSPC'),
    free: () => rmSync(filler),
  };
}

const returned = (fleet: Fleet, jid: string) =>
  until('it has returned', async () => (await statusOf(fleet, jid)).web === 'returned');

/** While `spoil` holds, nothing is published and no return is acknowledged. Afterwards all is well. */
async function ridesOut(fleet: Fleet, fault: RegExp, spoil: () => void, mend: () => void) {
  const web = fleet.minion('web');
  const [earlier, later] = [heldCommand(fleet, 'earlier'), heldCommand(fleet, 'later')];
  const jid = await publish(fleet, 'web', 'cmd.run', earlier.text);
  await earlier.started();
  spoil();
  const refused = await fleet.brine('--async', 'web', 'cmd.run', later.text);
  expect(refused).toMatchObject({ code: 1, stdout: '', stderr: expect.stringMatching(fault) });
  earlier.release();
  await fleet.master.logged(`cannot store the return of web for job ${jid}`);
  await web.logged(fault);
  expect(existsSync(join(journalOf(web), `${jid}.return`))).toBe(true);

  mend();
  await returned(fleet, jid);
  expect(await returnsOf(fleet, jid)).toEqual({ web: 'earlier' });
  expect(later.runs()).toBe(0);
}

test.concurrent('a master with a full disk says so, and acknowledges nothing', async (t) => {
  need(t, 'root', 'namespaces');
  const fleet = await stoppedAfter(t, Fleet.create());
  const disk = await onSmallDisk(t, fleet.master);
  await fleet.addMinion('web').start();
  await ridesOut(fleet, /store\.sqlite: database or disk is full/, disk.fill, disk.free);
  expect(await fleet.ask('web', 'test.ping')).toEqual({ web: true });
});

test.concurrent('a master with a locked store says so, and acknowledges nothing', async (t) => {
  const fleet = await stoppedAfter(t, Fleet.start({ web: {} }));
  const db = new Database(storeOf(fleet));
  const lock = () => db.exec('pragma busy_timeout = 60000; begin immediate');
  await ridesOut(fleet, /store\.sqlite: database is locked/, lock, () => db.exec('rollback'));
  expect(await fleet.ask('web', 'test.ping')).toEqual({ web: true });
});

test.concurrent(
  'a job whose deadline passes before it is stored is known not to have run',
  async (t) => {
    const fleet = await stoppedAfter(t, Fleet.start({ web: {} }));
    const job = heldCommand(fleet, 'late');
    const db = new Database(storeOf(fleet));
    const jid = await until('a commit is slow, and succeeds', async () => {
      db.exec('pragma busy_timeout = 60000; begin immediate');
      const publishing = controlOf(fleet).publish('web', 'cmd.run', [job.text], { timeoutMs: 1 });
      await wait(300);
      db.exec('rollback');
      return publishing.then(
        (published) => published.jid,
        () => null,
      );
    });
    await untilStored(fleet, jid, 'undelivered');
    expect(job.runs()).toBe(0);
  },
);

test.concurrent(
  'a minion with a full disk says so, and still runs and returns each job once',
  async (t) => {
    need(t, 'root', 'namespaces');
    const fleet = await stoppedAfter(t, Fleet.start({}));
    const web = fleet.addMinion('web');
    (await onSmallDisk(t, web)).fill();
    expect(await fleet.ask('web', 'cmd.run', 'echo sent')).toEqual({ web: 'sent' });
    await web.logged(/held in memory alone: ENOSPC/);

    const job = heldCommand(fleet, 'job');
    const jid = await publish(fleet, '--deliver-within=1h', 'web', 'cmd.run', job.text);
    await job.started();
    await web.stop('SIGKILL');
    job.release();
    await web.start();
    await untilStored(fleet, jid, 'interrupted');
    expect(job.runs()).toBe(1);
  },
);

test.concurrent.for(['fill', 'useUpInodes'] as const)(
  'after %s, a minion still runs the states that free its disk',
  async (spoil, t) => {
    need(t, 'root', 'namespaces');
    const files = {
      'salt/free.sls': 'free: {cmd.script: [source: salt://free.sh]}',
      'salt/free.sh': 'rm -v @ROOT@/web/var/filler*',
    };
    const fleet = await stoppedAfter(t, Fleet.start({}, files));
    const web = fleet.addMinion('web', { config: { sock_dir: '/run' } });
    const disk = await onSmallDisk(t, web, 'var');
    // Its temporary files lie on that disk too.
    web.options.prefix.push('env', `TMPDIR=${web.root}/var`);
    await web.stop();
    await web.start();
    disk[spoil]();
    expect(await fleet.ask('web', 'test.ping')).toEqual({ web: true });
    expect(Object.values((await fleet.ask('web', 'state.apply', 'free')).web)).toMatchObject([
      { result: true, changes: { stdout: expect.stringContaining('filler') } },
    ]);
  },
);

test.concurrent.for(['fill', 'useUpInodes'] as const)(
  "after %s, a highstate runs with the tree's current modules",
  async (spoil, t) => {
    need(t, 'root', 'namespaces');
    const modules = (word: string) => ({
      'salt/_grains/site.mjs': `export const site = () => ({ site: '${word}' });`,
      'salt/_modules/own.mjs': `import { defineFunction } from 'brine';
        export const word = defineFunction({ summary: '', args: {}, effect: 'pure', run: () => '${word}' });`,
    });
    const files = {
      ...modules('old'),
      'salt/top.sls': "base: {'*': [free]}",
      'salt/free.sls': `free:
        cmd.run: [name: "rm @ROOT@/web/var/filler*; echo {{ grains.site }} {{ salt['own.word']() }}"]`,
    };
    const fleet = await stoppedAfter(t, Fleet.start({}, files));
    const web = fleet.addMinion('web', { config: { sock_dir: '/run' } });
    const disk = await onSmallDisk(t, web, 'var');
    await fleet.ask('web', 'saltutil.sync_all');
    disk[spoil]();
    fleet.write(modules('new'));
    expect((await fleet.ask('web', 'saltutil.sync_all')).web).toContain('ENOSPC');
    expect(Object.values((await fleet.ask('web', 'state.apply')).web)).toMatchObject([
      { result: true, changes: { stdout: 'new new' } },
    ]);
    expect((await fleet.ask('web', 'saltutil.sync_modules')).web).toEqual(['modules.own']);
  },
);

test.concurrent('past journal_max_mb the loss of a return is reported', async (t) => {
  const fleet = await stoppedAfter(t, Fleet.start({ web: { config: { journal_max_mb: 1 } } }));
  const jobs = [];
  for (const name of ['first', 'second']) {
    const job = heldCommand(fleet, name);
    const jid = await publish(fleet, 'web', 'cmd.run', `${job.text}; yes | head -c 600000`);
    jobs.push({ ...job, jid, pid: await job.started() });
  }
  await fleet.master.stop();
  for (const { jid, release } of jobs) {
    release();
    await until('it ends', () => existsSync(join(journalOf(fleet.minion('web')), `${jid}.return`)));
  }
  await fleet.master.start();
  for (const { jid } of jobs) await untilStored(fleet, jid, 'returned');
  expect((await returnsOf(fleet, jobs[0]!.jid)).web).toHaveLength(600_005);
  expect((await returnsOf(fleet, jobs[1]!.jid)).web).toMatch(/retcode 0.*was lost.*journal_max_mb/);
  expect((await fleet.runner('jobs.exit_success', jobs[1]!.jid)).json()).toEqual({ web: false });
});

test.concurrent('old jobs expire, but not one whose return may yet come', async (t) => {
  const config = { keep_jobs_seconds: 1 };
  const fleet = await stoppedAfter(t, Fleet.start({ web: {} }, {}, { config }));
  const job = heldCommand(fleet, 'job');
  const running = await publish(fleet, '-t', '10', 'web', 'cmd.run', job.text);
  await job.started();
  const done = await publish(fleet, '-t', '10', 'web', 'test.ping');
  const kept = await withStore(fleet, (db) =>
    until('one has expired', async () => {
      const rows = await db.selectFrom('deliveries').select('jid').execute();
      return rows.length < 2 && rows;
    }),
  );
  expect(kept).toEqual([{ jid: running }]);
  expect((await fleet.runner('jobs.lookup_jid', done)).stderr).toContain('may have expired');
});

test.concurrent(
  'memory and the journal stay flat while jobs and returns pass through',
  async (t) => {
    const fleet = await stoppedAfter(t, Fleet.start({ web: {} }));
    const { returners, publish: send } = controlOf(fleet);
    const megabytes = ({ pid }: Host) =>
      Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1024;
    const text = 'x'.repeat(500_000);
    async function pass(jobs: number) {
      const lowest = fleet.hosts.map(() => Infinity);
      for (let n = 0; n < jobs; n += 1) {
        expect(await returners(await send('web', 'test.echo', [text]))).toEqual(['web']);
        fleet.hosts.forEach((host, i) => (lowest[i] = Math.min(lowest[i]!, megabytes(host))));
      }
      return lowest;
    }
    await pass(25);
    const before = await pass(25);
    await pass(125);
    // Keeping either each job or each return would add 75 MB.
    for (const [i, after] of (await pass(25)).entries())
      expect(after - before[i]!).toBeLessThan(45);
    const journal = journalOf(fleet.minion('web'));
    await until('the journal is empty', () => readdirSync(journal).length === 3);
    const marks = readdirSync(join(journal, 'done'));
    expect(marks.filter((jid) => statSync(join(journal, 'done', jid)).size > 0)).toEqual([]);
  },
  300_000,
);
