import { expect, onTestFinished, test, vi } from 'vitest';
import { encode } from '@brine/common/protocol/codec.ts';
import { Dict } from '@brine/common/values/value.ts';
import { pillarTree } from '../../../../test/support/pillar-tree.ts';
import { standalone } from '../cluster/standalone.ts';
import { EventBus } from '../events/bus.ts';
import { Presence } from '../minions/presence.ts';
import { StoreLost } from '../store/backend.ts';
import { findJob, readReturn, statusesOf } from '../store/jobs.ts';
import { Store } from '../store/store.ts';
import { standingOf } from './describe.ts';
import { Dispatcher } from './dispatcher.ts';

const calls = [{ fun: 'test.ping', args: [], kwargs: new Dict() }];
const SPEC = { calls, target: 'web', targetType: 'glob', user: 'root' };
const returnOf = (value) => ({
  value: encode(value),
  retcode: 0,
  success: true,
  out: 'nested',
  interrupted: false,
});

async function started() {
  const { loaded, log } = pillarTree({});
  const store = await Store.open(loaded.config);
  const presence = new Presence();
  const events = new EventBus({ store, log });
  const cluster = standalone();
  const dispatcher = new Dispatcher({
    config: loaded.config,
    log,
    store,
    presence,
    events,
    cluster,
  });
  onTestFinished(() => dispatcher.pending.stop().then(() => store.close()));
  return {
    store,
    cluster,
    reports: dispatcher.reports,
    disconnect: (link) => presence.remove(link),
    /** Connects `web`, whose journal holds the jids `held`. */
    connect: async ({ held = [], arrives = true, ...traits } = {}) => {
      const link = {
        id: 'web',
        release: '1',
        journal: 'first',
        mayResend: true,
        ready: false,
        ended: false,
        got: [],
        async sendJob({ jid }) {
          if (arrives) link.got.push(jid);
          else presence.remove(link);
          return arrives;
        },
        ...traits,
      };
      presence.add(link);
      await dispatcher.pending.attach(link, new Set(held));
      return link;
    },
    publish: (options = {}) =>
      dispatcher.dispatch(SPEC, ['web'], {
        withinMs: 60_000,
        awaitOffline: false,
        missing: [],
        ...options,
      }),
    standing: async (jid) =>
      standingOf((await statusesOf(store.db, jid)).get('web'), await findJob(store.db, jid)),
  };
}

function afterDeadline() {
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 120_000);
  onTestFinished(() => clock.mockRestore());
}

test('a job is sent, started and returned, and a second return changes nothing', async () => {
  const { store, connect, publish, standing, reports } = await started();
  const link = await connect();
  const { jid, unreached } = await publish();
  expect([link.got, unreached, await standing(jid)]).toEqual([[jid], [], 'unknown']);
  await reports.acknowledge(link, jid, 'running');
  expect(await standing(jid)).toBe('running');
  await reports.returned(link, jid, returnOf('first'));
  await reports.returned(link, jid, returnOf('second'));
  expect(await standing(jid)).toBe('returned');
  expect(Buffer.from((await readReturn(store.db, jid, 'web')).value)).toEqual(encode('first'));
});

test.for([
  ['is not sent to a minion that is away', { awaitOffline: false }, false, 'never delivered'],
  ['that may wait is sent when the minion connects', { awaitOffline: true }, true, 'unknown'],
])('a job %s', async ([, options, isSent, after]) => {
  const { connect, publish, standing } = await started();
  const { jid, unreached } = await publish(options);
  expect(unreached).toEqual(isSent ? [] : ['web']);
  expect((await connect({ mayResend: false })).got).toEqual(isSent ? [jid] : []);
  expect(await standing(jid)).toBe(after);
});

test('a waiting job is not sent after its deadline, and takes no return', async () => {
  const { connect, publish, standing, reports } = await started();
  const { jid } = await publish({ awaitOffline: true });
  expect(await standing(jid)).toBe('queued');
  afterDeadline();
  const link = await connect();
  await reports.returned(link, jid, returnOf(true));
  expect([link.got, await standing(jid)]).toEqual([[], 'never delivered']);
});

test.for([
  [false, 'never delivered'],
  [true, 'queued'],
])('a send that failed is undone, with awaitOffline %s', async ([awaitOffline, after]) => {
  const { connect, publish, standing } = await started();
  await connect({ arrives: false });
  const { jid } = await publish({ awaitOffline });
  await expect.poll(() => standing(jid)).toBe(after);
});

test('a job that the minion found late was never delivered', async () => {
  const { connect, publish, standing, reports } = await started();
  const link = await connect();
  const { jid } = await publish();
  await reports.acknowledge(link, jid, 'undelivered');
  expect(await standing(jid)).toBe('never delivered');
});

test.for([
  ['unacknowledged, to the same journal', {}, true, 'unknown'],
  ['unacknowledged, to another journal', { journal: 'second' }, false, 'unknown'],
  ['unacknowledged, on a link that may not resend', { mayResend: false }, false, 'unknown'],
  ['unacknowledged, past its deadline', { isLate: true }, false, 'never delivered'],
  ['unacknowledged, but in the journal', { isHeld: true }, false, 'running'],
  ['started, and in the journal', { isStarted: true, isHeld: true }, false, 'running'],
  ['started, and gone from the journal', { isStarted: true }, false, 'interrupted'],
])('on reconnecting, a job that is %s', async ([, given, isResent, after]) => {
  const { isStarted, isHeld, isLate, ...traits } = given;
  const { connect, disconnect, publish, standing, reports } = await started();
  const first = await connect();
  const { jid } = await publish();
  if (isStarted) await reports.acknowledge(first, jid, 'running');
  disconnect(first);
  if (isLate) afterDeadline();
  const second = await connect({ ...traits, held: isHeld ? [jid] : [] });
  expect([second.got, await standing(jid)]).toEqual([isResent ? [jid] : [], after]);
});

test('a job whose transaction fails is neither stored nor sent', async () => {
  const { store, connect, publish } = await started();
  const link = await connect();
  await expect(
    publish({ inSameTransaction: () => Promise.reject(new Error('no')) }),
  ).rejects.toThrow('no');
  expect([link.got, await store.db.selectFrom('jobs').selectAll().execute()]).toEqual([[], []]);
});

test('a job whose commit went through unconfirmed is in doubt, and is sent', async () => {
  const { store, cluster, connect, publish } = await started();
  const link = await connect();
  // Only a shared store can lose its connection, and that notes which master has each minion.
  const connection = {
    minion: 'web',
    master: cluster.id,
    journal: 'first',
    release: '1',
    since: 0,
  };
  await store.write((db) => db.insertInto('connections').values(connection).execute());
  const write = store.write.bind(store);
  vi.spyOn(store, 'write').mockImplementationOnce(async (work) => {
    await write(work);
    throw new StoreLost('the connection ended');
  });
  await expect(publish()).rejects.toThrow('The job may have been published');
  const { jid } = await store.db.selectFrom('jobs').select('jid').executeTakeFirstOrThrow();
  await expect.poll(() => link.got).toEqual([jid]);
});
