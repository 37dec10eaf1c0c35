import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { signWith } from '../../packages/common/src/protocol/signing.ts';
import { loadKeys } from '../../packages/minion/src/enrolment/keys.ts';
import { listen } from '../support/events.ts';
import { Fleet, until, type Host } from '../support/fleet.ts';
import {
  controlOf,
  heldCommand,
  linesIn,
  publish,
  statusOf,
  stoppedAfter,
} from '../support/jobs.ts';
import { untilStored, withStore } from '../support/jobs.ts';
import { enrol, newKeys, Peer } from '../support/peer.ts';

const pki = (host: Host) => join(host.root, `var/lib/brine/${host.role}/pki`);
const isTurnedAway = (peer: Peer) => until('the handshake fails', () => peer.turnedAway);

test.concurrent('a deleted key loses its sessions at once, and nobody else does', async (t) => {
  const fleet = await stoppedAfter(t, Fleet.start({ db: {} }));
  const peer = await (await stoppedAfter(t, Peer.connect(fleet, 'web'))).takeJobs('web');
  const job = heldCommand(fleet, 'job');
  const waiting = fleet.ask('db', 'cmd.run', job.text);
  await job.started();
  expect((await fleet.key('-y', '-d', 'web')).code).toBe(0);
  expect(await peer.ask('environments', null)).toEqual({ closed: 'its key is no longer accepted' });

  const again = new Peer(fleet, peer.keys, peer.masterKey);
  t.onTestFinished(() => again.stop());
  expect(await isTurnedAway(again)).toBe(true);
  job.release();
  expect(await waiting).toEqual({ db: 'job' });
  expect(fleet.minion('db').log).not.toContain('lost the master');
});

test.concurrent('a second key for an id is denied, unless the first vouches for it', async (t) => {
  const fleet = await stoppedAfter(t, Fleet.start({ web: {} }));
  const second = fleet.addMinion('web', {}, 'second').launch();
  await second.logged("holds another key for web; to start again, run 'brine-key -d web'");
  await fleet.master.logged('another key holds that id');

  const keys = newKeys();
  const parts = ['web', keys.signing.public, keys.curve.public];
  const endorsement = signWith(keys.signing, 'minion-successor', parts);
  expect(await enrol(fleet, 'web', keys, { endorsement })).toMatchObject({ status: 'denied' });
  expect(await isTurnedAway(await stoppedAfter(t, Peer.connect(fleet, 'web', keys)))).toBe(true);
  const own = await loadKeys(pki(fleet.minion('web')));
  expect(await enrol(fleet, 'other', own)).toMatchObject({ status: 'refused' });
  expect(await fleet.ask('*', 'config.get', 'root_dir')).toEqual({ web: fleet.minion('web').root });
});

test.concurrent(
  'a key that comes before the master hears of a deletion takes over cleanly',
  async (t) => {
    const fleet = await stoppedAfter(t, Fleet.start({}));
    const old = await (await stoppedAfter(t, Peer.connect(fleet, 'web'))).logIn('web');
    await withStore(fleet, (db) => db.deleteFrom('keys').execute());
    await fleet.addMinion('web').start();
    expect(await old.closed()).toBe('its key is no longer accepted');
    await fleet.key('-y', '-A');
    expect(await fleet.ask('web', 'test.ping')).toEqual({ web: true });
  },
);

test.concurrent('a clone is reported, and runs no job that the original was sent', async (t) => {
  const fleet = await stoppedAfter(t, Fleet.start({ web: {} }));
  const [web, clone] = [
    fleet.minion('web'),
    fleet.addMinion('web', { config: { master: 'localhost' } }, 'clone'),
  ];
  cpSync(join(web.root, 'var/lib'), join(clone.root, 'var/lib'), { recursive: true });
  const ear = await stoppedAfter(t, listen(fleet.master, 'salt/auth'));
  await clone.launch().logged('another host is connected as web with the same key');
  await fleet.master.logged('give one of the two a new id and key');
  const [event] = await ear.hears(/salt\/auth/);
  expect(event!.data).toMatchObject({ id: 'web', act: 'clone', result: false });
  const marks = join(fleet.root, 'marks');
  await fleet.ask('web', 'cmd.run', `echo first >> ${marks}`);
  await clone.stop();

  // The master cannot know whether the original got this one, and the clone then takes its place.
  web.signal('SIGSTOP');
  const { jid } = await controlOf(fleet).publish('web', 'cmd.run', [`echo second >> ${marks}`], {
    deliverWithinMs: 3_600_000,
  });
  await clone.start();
  await fleet.ask('web', 'cmd.run', `echo third >> ${marks}`);
  expect(await statusOf(fleet, jid!)).toEqual({ web: 'unknown' });
  await clone.stop();
  web.signal('SIGCONT');
  await untilStored(fleet, jid!, 'returned');
  expect(linesIn(marks)).toEqual(['first', 'third', 'second']);
});

test.concurrent('a minion refuses a master whose key changed, and says what to do', async (t) => {
  const fleet = await stoppedAfter(
    t,
    Fleet.start({ web: { config: { acceptance_wait_time: 0.5 } } }),
  );
  const web = fleet.minion('web');
  await fleet.master.stop();
  rmSync(join(pki(fleet.master), 'master.key'));
  await fleet.master.start();
  const pin = join(pki(web), 'master.pub');
  await web.logged(new RegExp(`its key has changed.*impostor.*brine-key -F.*delete ${pin}`));
  const jid = await publish(fleet, '--deliver-within=1h', 'web', 'test.ping');
  expect(await statusOf(fleet, jid)).toEqual({ web: 'queued' });
  rmSync(pin);
  await untilStored(fleet, jid, 'returned');
});

test.concurrent(
  'key.rotate replaces a key without a new enrolment, and ends the old one',
  async (t) => {
    const fleet = await stoppedAfter(t, Fleet.start({}, {}, { config: { auto_accept: false } }));
    const web = fleet.addMinion('web').launch();
    await web.logged('not accepted yet');
    const old = await loadKeys(pki(web));
    expect(await isTurnedAway(await stoppedAfter(t, Peer.connect(fleet, 'web', old)))).toBe(true);
    await fleet.key('-y', '-a', 'web');
    await web.logged('connected to the master');
    const { web: finger } = await fleet.ask('web', 'key.rotate');
    expect((await fleet.key('--out=json', '-f', 'web')).json()).toEqual({
      minions: { web: finger },
    });
    expect(await enrol(fleet, 'web', old)).toMatchObject({ status: 'denied' });
    expect(await fleet.ask('web', 'test.ping')).toEqual({ web: true });

    // The master would not know a key that is made while it is down.
    const keys = await loadKeys(pki(web));
    await fleet.master.stop();
    const failed = await web.call('--local', 'key.rotate');
    expect([failed.code, failed.stdout + failed.stderr]).toEqual([
      1,
      expect.stringContaining('ECONNREFUSED'),
    ]);
    expect(await loadKeys(pki(web))).toEqual(keys);
  },
);

test.concurrent(
  "minions follow two rotations of the master's key, even one that was offline",
  async (t) => {
    const fleet = await stoppedAfter(t, Fleet.start({ away: {}, here: {} }));
    const away = fleet.minion('away');
    const [master_finger] = /(\w\w:){31}\w\w/.exec(fleet.master.log)!;
    const pinned = () => readFileSync(join(pki(away), 'master.pub'), 'utf8');
    const before = pinned();
    await away.stop();
    away.configure({ master_finger });
    await fleet.key('-y', '--rotate-master');
    const { local } = (await fleet.key('-y', '--out=json', '--rotate-master')).json();
    await fleet.master.stop();
    await Promise.all([fleet.master.start(), away.start()]);
    expect(await fleet.ask('--deliver-within=1m', '*', 'key.finger_master')).toEqual({
      away: local['master.pub'],
      here: local['master.pub'],
    });
    expect(pinned()).not.toBe(before);
  },
);
