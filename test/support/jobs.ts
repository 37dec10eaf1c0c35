import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { TestContext } from 'vitest';
import { loadMasterConfig } from '../../packages/common/src/config/master.ts';
import { Dict, type Value } from '../../packages/common/src/values/value.ts';
import { followJob } from '../../packages/master/src/client/jobs.ts';
import { MasterClient } from '../../packages/master/src/client/master-client.ts';
import type { Publication, Published } from '../../packages/master/src/control/service.ts';
import type { Database } from '../../packages/master/src/store/schema.ts';
import { Store } from '../../packages/master/src/store/store.ts';
import { start, until, type Fleet, type Host } from './fleet.ts';

export const journalOf = (minion: Host) => join(minion.root, 'var/lib/brine/minion/journal');
export const storeOf = ({ master }: Fleet) =>
  join(master.root, 'var/lib/brine/master/store.sqlite');
export const linesIn = (path: string) =>
  existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : [];

/** A command that counts its runs, and prints its name once it is released. */
export function heldCommand(fleet: Fleet, name: string) {
  const [hold, marks] = [join(fleet.root, `${name}.hold`), join(fleet.root, `${name}.runs`)];
  fleet.write({ [`${name}.hold`]: '' });
  return {
    text: `echo $$ >> ${marks}; while [ -e ${hold} ]; do sleep 0.1; done; echo ${name}`,
    runs: () => linesIn(marks).length,
    started: () => until(`${name} has started`, () => linesIn(marks)[0]).then(Number),
    release: () => rmSync(hold),
  };
}

/** `brine --async …`, for its jid. */
export async function publish(fleet: Fleet, ...args: string[]): Promise<string> {
  return (await fleet.brine('--async', '--out=json', ...args)).json().jid;
}

/** The master's socket, for more jobs than there is time to start programs for. */
export function controlOf({ master }: Pick<Fleet, 'master'>) {
  const config = { ...loadMasterConfig(master.etc).config, gather_job_timeout: 60 };
  const client = new MasterClient(config, { user: 'test', via: 'cli' });
  return {
    client,
    publish: (target: string, fun: string, args: Value[], terms: Partial<Publication> = {}) =>
      client.ask('publish', {
        target,
        targetType: 'list',
        calls: [{ fun, args, kwargs: new Dict() }],
        timeoutMs: 60_000,
        ...terms,
      }),
    /** Waits for a job's end, and gives the minions that returned. */
    returners: async (published: Published) => {
      const ids: string[] = [];
      await followJob(client, published, {
        answer: ({ id, returned }) => void ids.push(...(returned ? [id] : [])),
      });
      return ids;
    },
  };
}

export async function withStore<T>(fleet: Fleet, read: (db: Database) => Promise<T>) {
  const store = await Store.open(loadMasterConfig(fleet.master.etc).config);
  return read(store.db).finally(() => store.close());
}

/** Waits until the store has a job at this status on every one of its minions. */
export function untilStored(fleet: Fleet, jid: string, status: string) {
  return withStore(fleet, (db) =>
    until(`job ${jid} is ${status}`, async () => {
      const rows = await db
        .selectFrom('deliveries')
        .select('status')
        .where('jid', '=', jid)
        .execute();
      return rows.length > 0 && rows.every((row) => row.status === status);
    }),
  );
}

export const statusOf = async (fleet: Fleet, jid: string) =>
  (await fleet.runner('jobs.status', jid)).json();

export const returnsOf = async (fleet: Fleet, jid: string) =>
  (await fleet.runner('jobs.lookup_jid', jid)).json();

/** A fleet or network that lasts as long as one test. */
export async function stoppedAfter<T extends { stop(): Promise<void> }>(
  test: { onTestFinished(work: () => Promise<void>): void },
  starting: Promise<T>,
) {
  const started = await starting;
  test.onTestFinished(() => started.stop());
  return started;
}

/** A process with the command line of a program of Salt's. */
export function standIn(t: TestContext, ...words: string[]) {
  const { child, done } = start([process.execPath, '-e', 'setInterval(() => {}, 1000)', ...words]);
  t.onTestFinished(() => void child.kill());
  return { pid: child.pid, stop: () => child.kill() && done };
}
