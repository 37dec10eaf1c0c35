// With the clock stopped, since a busy host could not reach these rates.
import { expect, test, vi, type TestContext } from 'vitest';
import { loadMasterConfig } from '../../packages/common/src/config/master.ts';
import { logTo } from '../../packages/common/src/log/log.ts';
import { encode } from '../../packages/common/src/protocol/codec.ts';
import { toFrames } from '../../packages/common/src/protocol/frames.ts';
import { Dict } from '../../packages/common/src/values/value.ts';
import { EventBus } from '../../packages/master/src/events/bus.ts';
import { loadIdentity } from '../../packages/master/src/identity.ts';
import { Keyring } from '../../packages/master/src/keys/keyring.ts';
import { Presence } from '../../packages/master/src/minions/presence.ts';
import { Store } from '../../packages/master/src/store/store.ts';
import { EnrolmentServer } from '../../packages/master/src/transports/brine/enrolment-server.ts';
import { Sessions } from '../../packages/master/src/transports/brine/sessions.ts';
import { Fleet } from '../support/fleet.ts';
import { stoppedAfter } from '../support/jobs.ts';
import { enrol, enrolment, knock, newKeys, Peer } from '../support/peer.ts';

async function stoppedMaster(t: TestContext) {
  const fleet = await stoppedAfter(t, Fleet.create());
  const { config } = loadMasterConfig(fleet.master.etc);
  const [identity, log] = [await loadIdentity(config.pki_dir), logTo('silent', () => {})];
  const clock = vi.spyOn(performance, 'now').mockReturnValue(0);
  const store = await Store.open(config);
  const events = new EventBus({ store, log });
  const keyring = new Keyring(config, store, events, log);
  const jobEndpoint = { curveKey: identity.signing.public, port: 1 };
  const server = new EnrolmentServer({
    keyring,
    log,
    jobEndpoint,
    identity: () => identity,
    onAdmitted() {},
  });
  await server.listen('127.0.0.1', fleet.ports.ret_port);
  t.onTestFinished(() => {
    server.close();
    clock.mockRestore();
  });
  const known = newKeys();
  await enrol(fleet, 'known', known);
  return { fleet, keyring, clock, known, log, events };
}

test('strangers get 2,000 enrolments at once, and a known key is served past that', async (t) => {
  const { fleet, clock, known } = await stoppedMaster(t);
  const forged = { ...enrolment('stranger', newKeys()), id: 'forger' };
  for (let n = 1; n < 2000; n += 1) await knock(fleet, forged);
  expect(await knock(fleet, enrolment('late', newKeys()))).toBeUndefined();
  expect(await enrol(fleet, 'known', known)).toMatchObject({ status: 'accepted' });
  clock.mockReturnValue(10);
  expect(await enrol(fleet, 'late', newKeys())).toMatchObject({ status: 'accepted' });
});

test('a session ends at 10,000 messages at once', async (t) => {
  const { fleet, keyring, known, log, events } = await stoppedMaster(t);
  const parts = { keyring, log, presence: new Presence(), events };
  const sessions = new Sessions({
    ...parts,
    settings: new Dict(),
    services: { environments: () => null },
  });
  t.onTestFinished(() => sessions.close());
  await sessions.listen('127.0.0.1', fleet.ports.publish_port);
  const peer = await stoppedAfter(t, new Peer(fleet, known, sessions.curve.public).logIn('known'));
  const beats = (count: number) =>
    Array(count).fill(toFrames(encode({ type: 'beat', clock: 0 }))[0]);
  void peer.sendRaw(...beats(9000));
  expect(await peer.ask('environments', null)).toEqual({ answer: null });
  void peer.sendRaw(...beats(1000));
  expect(await peer.closed()).toBe('over 5000 messages a second');
});

test('a key gets 500 connections at once, then 50 a second', async (t) => {
  const { keyring, clock, known } = await stoppedMaster(t);
  const admitted = () =>
    Array.from({ length: 600 }).filter(() => keyring.admits(known.curve.public));
  expect(admitted()).toHaveLength(500);
  clock.mockReturnValue(1000);
  expect(admitted()).toHaveLength(50);
});
