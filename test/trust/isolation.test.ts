import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, type TestContext } from 'vitest';
import { FORMATS } from '../../packages/common/src/output/format.ts';
import { decode, encode } from '../../packages/common/src/protocol/codec.ts';
import { toPlain } from '../../packages/common/src/values/convert.ts';
import { Fleet } from '../support/fleet.ts';
import { heldCommand, publish, returnsOf, statusOf } from '../support/jobs.ts';
import { stoppedAfter, untilStored } from '../support/jobs.ts';
import { Peer } from '../support/peer.ts';

let fleet: Fleet;
beforeAll(async () => {
  const files = {
    'pillar/top.sls': "base: {'*': [own], db: [secret], 'G@id:db': [secret]}",
    'pillar/own.sls': 'me: {{ grains.id }} {{ opts.id }} {{ salt["grains.get"]("id") }}',
    'pillar/secret.sls': 'password: hunter2',
    'salt/public': 'text',
    'envs/dev/public': 'text',
    'outside/private': 'hunter2',
  };
  const file_roots = { base: ['@ROOT@/salt'], __env__: ['@ROOT@/envs/__env__'] };
  fleet = await Fleet.start({ db: {} }, files, { config: { file_roots } });
  symlinkSync('../outside/private', join(fleet.root, 'salt/link'));
  symlinkSync('../outside', join(fleet.root, 'salt/folder'));
});
afterAll(() => fleet.stop());

const connected = (t: TestContext, id: string) => stoppedAfter(t, Peer.connect(fleet, id));
const session = async (t: TestContext, id: string) => (await connected(t, id)).logIn(id);
const daemon = async (t: TestContext, id: string) => (await connected(t, id)).takeJobs(id);
const returning = (jid: string, value: unknown, out = 'nested') => ({
  jid,
  value: encode(value),
  out,
  retcode: 0,
  success: true,
  interrupted: false,
});

test.concurrent('nothing is served before a login', async (t) => {
  const peer = await connected(t, 'eager');
  expect(await peer.ask('environments', null)).toEqual({ closed: 'no session' });
});

test.concurrent("a key does not log in under another's id, nor with another's login", async (t) => {
  const [liar, owner, copier] = await Promise.all(
    ['liar', 'owner', 'copier'].map((id) => connected(t, id)),
  );
  void liar!.send(await liar!.signedLogin('db'));
  await copier!.signedLogin('copier');
  void copier!.send(await owner!.signedLogin('owner'));
  for (const peer of [liar, copier]) expect(await peer!.closed()).toContain('not signed');
});

test.concurrent("a minion that claims another's id gets its own pillar", async (t) => {
  const peer = await session(t, 'spy');
  const claim = {
    id: 'db',
    grains: encode({ id: 'db' }),
    saltenv: null,
    pillarenv: null,
    override: null,
  };
  const { answer } = await peer.ask('pillar', { ...claim, standard: true });
  expect(toPlain(decode((answer as { data: Buffer }).data))).toEqual({ me: 'spy spy spy' });
  const explained = await peer.ask('explainPillar', { ...claim, key: 'password', delimiter: ':' });
  expect(JSON.stringify(explained)).toMatch(/^(?!.*hunter2){"answer":.*password/);
  expect(await fleet.ask('-G', 'id:db', 'pillar.get', 'password')).toEqual({ db: 'hunter2' });
});

test.concurrent("a minion neither sees nor answers another's job", async (t) => {
  const peer = await daemon(t, 'meddler');
  const job = heldCommand(fleet, 'job');
  const jid = await publish(fleet, 'db', 'cmd.run', job.text);
  await untilStored(fleet, jid, 'running');
  await peer.ask('ready', { grains: encode({}), jids: [jid] });
  for (const name of ['started', 'late', 'return']) {
    const forged = { ...returning(jid, 'forged'), id: 'db', minion: 'db' };
    expect(await peer.ask(name, forged)).toEqual({ answer: null });
  }
  expect(await statusOf(fleet, jid)).toEqual({ db: 'running' });
  job.release();
  await untilStored(fleet, jid, 'returned');
  expect(await returnsOf(fleet, jid)).toEqual({ db: 'job' });
  expect(peer.received.filter(({ type }) => type === 'job')).toEqual([]);
});

test.concurrent(
  'a minion answers its own job only once it is sent it, and only once',
  async (t) => {
    const peer = await (await connected(t, 'early')).logIn('early', 'daemon');
    const jid = await publish(fleet, '--deliver-within=1h', 'early', 'test.ping');
    await peer.ask('return', returning(jid, 'before'));
    await peer.ask('ready', { grains: encode({}), jids: [] });
    expect(await peer.next('job')).toMatchObject({ jid });
    for (const value of ['first', 'second']) await peer.ask('return', returning(jid, value));
    expect(await returnsOf(fleet, jid)).toEqual({ early: 'first' });
  },
);

test.concurrent.for(['publish', 'emit', 'watch', 'reloadKeys', 'constructor', '__proto__'])(
  'a minion that asks for %s loses its session',
  async (name, t) => {
    const peer = await session(t, `asks-${name}`);
    expect(await peer.ask(name, null)).toEqual({ closed: 'a request of an unknown kind' });
  },
);

test.concurrent("brine-call's kind of session cannot take jobs", async (t) => {
  const peer = await session(t, 'caller');
  expect(await peer.ask('ready', { grains: encode({}), jids: [] })).toEqual({
    closed: 'only a daemon takes jobs',
  });
});

test.concurrent('no name or environment leads out of file_roots', async (t) => {
  const peer = await session(t, 'reader');
  const read = (saltenv: string, name: string) =>
    peer.ask('readFile', { saltenv, name, offset: 0 });
  for (const saltenv of ['base', 'dev']) {
    expect(await read(saltenv, 'public')).toEqual({ answer: Buffer.from('text') });
  }
  const outside = join(fleet.root, 'outside');
  const names = ['../outside/private', 'a/../../outside/private', `${outside}/private`];
  const environments = ['../outside', 'dev/../../outside', outside, '{..,dev}/outside', '.[.]/*'];
  const attempts = [
    ...[...names, 'link', 'folder/private', 'public\0/../link'].map((name) => ['base', name]),
    ...environments.map((saltenv) => [saltenv, 'private']),
    ['..', 'outside/private'],
  ] as [string, string][];
  for (const [saltenv, name] of attempts) {
    const [content, facts, listing] = await Promise.all([
      read(saltenv, name),
      peer.ask('findFiles', { saltenv, names: [name] }),
      peer.ask('listFiles', { saltenv }),
    ]);
    expect(content, `${saltenv} ${name}`).toEqual({ error: expect.any(String) });
    expect(JSON.stringify(facts)).not.toContain('sha256');
    expect((listing.answer as { files: string[] }).files.join()).not.toContain('private');
  }
});

test.concurrent(
  "no return puts a control code on an operator's terminal, in any format",
  async (t) => {
    const peer = await daemon(t, 'painter');
    const codes = '\x1b]0;title\x07\x1b[2J\x9b2J\r\b\x7f\u202e';
    const fields = ['name', 'comment', 'start_time', 'duration', 'warnings', '__id__'];
    const state = {
      ...Object.fromEntries(fields.map((field) => [field, codes])),
      result: true,
      changes: { [codes]: [Buffer.from(codes)], diff: `@@ x\n+${codes}` },
    };
    const jid = await publish(fleet, 'painter', 'state.apply');
    await peer.ask(
      'return',
      returning(jid, { [Array(4).fill(codes).join('_|-')]: state }, 'highstate'),
    );
    for (const format of FORMATS.filter((name) => name !== 'quiet')) {
      const { stdout } = await fleet.runner(`--out=${format}`, 'jobs.lookup_jid', jid);
      expect(stdout, format).toContain('title');
      expect(stdout, format).not.toMatch(/[\0-\t\v-\x1f\x7f-\x9f\u202e]/);
    }
  },
);
