import { once } from 'node:events';
import { connect, createServer, type AddressInfo } from 'node:net';
import { afterAll, beforeAll, expect, test, type TestContext } from 'vitest';
import { encode } from '../../packages/common/src/protocol/codec.ts';
import { toFrames } from '../../packages/common/src/protocol/frames.ts';
import { MAX_FRAME_BYTES } from '../../packages/common/src/protocol/limits.ts';
import { toPlain } from '../../packages/common/src/values/convert.ts';
import { Fleet, until } from '../support/fleet.ts';
import { controlOf, publish, stoppedAfter } from '../support/jobs.ts';
import { need } from '../support/needs.ts';
import { enrolment, enrolmentSocket, knock, newKeys, Peer } from '../support/peer.ts';

let fleet: Fleet;
beforeAll(async () => void (fleet = await Fleet.start({ honest: {} })));
afterAll(() => fleet.stop());

async function session(t: TestContext, id: string, keys = newKeys()) {
  return (await stoppedAfter(t, Peer.connect(fleet, id, keys))).logIn(id);
}

async function expectHonestIsServed() {
  const control = controlOf(fleet);
  expect(await control.returners(await control.publish('honest', 'test.ping', []))).toEqual([
    'honest',
  ]);
  expect(fleet.minion('honest').log).not.toContain('lost the master');
}

const last = (...bytes: number[]) => [Buffer.from([0, ...bytes])];
const framed = (message: unknown) => toFrames(encode(message));
const beat = (junk: unknown) => framed({ type: 'beat', clock: 0, junk });
const unfinished = (megabytes: number): Buffer[] =>
  Array(megabytes * 4).fill(Buffer.alloc(MAX_FRAME_BYTES + 1, 1));

const REFUSED: Record<string, () => Buffer[]> = {
  'the message is not MessagePack': () => last(0xc1),
  'the message is cut short': () => last(0x92, 1),
  'unknown extension': () => last(0xd4, 0x72, 0x40),
  'a frame of the wrong shape': () => [Buffer.of(7, 0xc0)],
  'nests over 256 deep': () => last(...Array(300).fill(0x91), 0xc0),
  'more than 20000 items': () => beat(Array(20_000).fill(null)),
  'more than 128 items': () => beat([Buffer.alloc(9e6), ...Array(200).fill(null)]),
  'too long an integer': () => beat(1n << 100_000n),
  'a malformed message: clock': () => framed({ type: 'beat', clock: 'now' }),
  'a second login': () => framed({ type: 'hello' }),
  'a message over the limit of 67108864 bytes': () => unfinished(65),
};

test.for(Object.keys(REFUSED))('a session ends with the reason: %s', async (reason, t) => {
  const peer = await session(t, reason.replace(/\W/g, '-'));
  void peer.sendRaw(...REFUSED[reason]!());
  expect(await peer.closed()).toContain(reason);
  await expectHonestIsServed();
});

test('an oversize frame ends its connection', async (t) => {
  const peer = await session(t, 'frames');
  expect(await peer.ask('environments', null)).toEqual({ answer: ['base'] });
  const dropped = new Promise((resolve) => peer.socket.events.on('disconnect', resolve));
  void peer.sendRaw(Buffer.alloc(2 * MAX_FRAME_BYTES));
  await dropped;
  await expectHonestIsServed();
});

test('others are served during a flood of messages', async (t) => {
  const peer = await session(t, 'chatty');
  await Promise.all([peer.sendRaw(...Array(20_000).fill(beat(null)[0])), expectHonestIsServed()]);
  expect(await fleet.ask('honest', 'test.ping')).toEqual({ honest: true });
});

test('too many requests at once end a session', async (t) => {
  const peer = await session(t, 'greedy');
  const body = {
    grains: encode({}),
    saltenv: null,
    pillarenv: null,
    override: null,
    standard: false,
  };
  for (let n = 0; n < 500; n += 1) void peer.send({ type: 'ask', n, name: 'pillar', body });
  expect(await peer.closed()).toBe('over 32 requests at once');
  await expectHonestIsServed();
});

test("one minion's sessions share a limit on memory", async (t) => {
  const keys = newKeys();
  const peers: Peer[] = [];
  for (let n = 0; n < 4; n += 1) peers.push(await session(t, 'hoarder', keys));
  // A beat would land in the middle of the unfinished message.
  for (const peer of peers) peer.hush();
  for (const peer of peers) void peer.sendRaw(...unfinished(50));
  const received = () => peers.flatMap((peer) => peer.received);
  const closed = await until('one is ended', () =>
    received().find(({ type }) => type === 'closed'),
  );
  expect(closed).toMatchObject({ reason: expect.stringContaining('for one minion') });
  await expectHonestIsServed();
});

test("costly messages wait their turn, behind other minions' jobs", async (t) => {
  const peer = await session(t, 'costly');
  const [message] = beat(Array(19_000).fill({}));
  await peer.sendRaw(...Array(1500).fill(message));
  void peer.send({ type: 'ask', n: -1, name: 'environments', body: null });
  for (let n = 0; n < 10; n += 1) await expectHonestIsServed();
  expect(peer.received.filter(({ type }) => type === 'answer' || type === 'closed')).toEqual([]);
  await fleet.key('-y', '-d', 'costly');
});

test('a return of too many items is shown as a failure', async (t) => {
  const peer = await (await stoppedAfter(t, Peer.connect(fleet, 'wordy'))).takeJobs('wordy');
  const jid = await publish(fleet, 'wordy', 'test.ping');
  const value = encode(Array(2_000_000).fill(0));
  await peer.ask('return', {
    jid,
    value,
    retcode: 0,
    success: true,
    out: 'nested',
    interrupted: false,
  });
  expect((await fleet.runner('jobs.lookup_jid', jid)).json().wordy).toContain('2000000 items');
  expect((await fleet.runner('jobs.exit_success', jid)).json()).toEqual({ wordy: false });
});

test('enrolment hangs up on what is oversize, malformed, forged or badly named', async () => {
  const sound = enrolment('stranger', newKeys());
  const refused = [
    Buffer.from('GET / HTTP/1.1\r\n\r\n'),
    Buffer.of(0, 0, 0, 1, 0xc1),
    { ...sound, junk: Buffer.alloc(20_000) },
    { ...sound, junk: Array(200).fill({}) },
    { ...sound, id: 'forger' },
    ...['../x', 'a b', 'x\n', '', 'x'.repeat(256)].map((id) => enrolment(id, newKeys())),
  ];
  for (const message of refused) expect(await knock(fleet, message)).toBeUndefined();
  expect(toPlain((await knock(fleet, { ...sound, version: 2 }))!)).toEqual({
    version: 1,
    newest: 1,
  });
  expect(
    toPlain((await knock(fleet, { ...enrolment('newer', newKeys()), newest: 9 }))!),
  ).toMatchObject({
    version: 1,
    status: expect.any(String),
  });
  expect((await fleet.key('-L')).stdout).not.toMatch(/stranger|forger/);
});

test('a minion comes back through a flood of enrolments, and idle connections are closed', async () => {
  const idle = Array.from({ length: 1200 }, () => enrolmentSocket(fleet).resume());
  const keys = newKeys();
  let back = false;
  const flood = async () => {
    for (let n = 0; n < 200 && !back; n += 1) await knock(fleet, enrolment(`flood-${n}`, keys));
  };
  const floods = Array.from({ length: 50 }, flood);
  await fleet.minion('honest').stop();
  await fleet.minion('honest').start();
  expect(await fleet.ask('honest', 'test.ping')).toEqual({ honest: true });
  back = true;
  await Promise.all(floods);
  await until('the idle connections are closed', () => idle.every((socket) => socket.closed));
});

test('a multipart message ends its session', async (t) => {
  const peer = await session(t, 'parts');
  void peer.sendRaw([Buffer.of(0), Buffer.of(0)]);
  expect(await peer.closed()).toContain('a multipart message');
});

test('a peer whose multipart message never ends is named and cut off', async (t) => {
  need(t, 'ss');
  // A master that has no freed memory to use again.
  const own = await stoppedAfter(t, Fleet.start({ honest: {} }));
  // The relay holds back the end of the message, and does not hang up when the master does.
  let [passed, isCut] = [0, false];
  const relay = createServer((from) => {
    const to = connect({ port: own.ports.publish_port, host: '127.0.0.1', allowHalfOpen: true });
    to.on('error', () => (isCut = true)).pipe(
      from.on('error', () => {}),
      { end: false },
    );
    from.on('data', (bytes) => {
      passed += bytes.length;
      from.pause();
      to.write(bytes, () => setTimeout(() => isCut || from.resume(), passed > 150e6 ? 50 : 0));
    });
  }).listen(0, '127.0.0.1');
  t.onTestFinished(() => void relay.close());
  await once(relay, 'listening');
  const ports = { ...own.ports, publish_port: (relay.address() as AddressInfo).port };
  const peer = await stoppedAfter(t, Peer.connect({ ports } as Fleet, 'endless'));
  void peer.sendRaw(unfinished(250));
  await own.master.logged(/cutting off 127\.0\.0\.1:\d+ \(.*endless.*multipart message/);
  await until('the connection is closed', () => isCut);
  expect(await own.ask('honest', 'test.ping')).toEqual({ honest: true });
  expect(own.minion('honest').log).not.toContain('lost the master');
});
