import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { Dict } from '@brine/common/values/value.ts';
import { insertJob } from '../store/jobs.ts';
import { Store } from '../store/store.ts';
import { LoopGuard } from './loop-guard.ts';
import { addCause } from '../jobs/causes.ts';

const data_dir = mkdtempSync(join(tmpdir(), 'brine-'));
const minions = Array.from({ length: 10_000 }, (_, n) => `m${n}`);
let store: Store;

beforeAll(async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  store = await Store.open({ data_dir, pki_dir: data_dir });
});
afterAll(async () => {
  await store.close();
  rmSync(data_dir, { recursive: true });
});

/** Gives a function that counts how many of these minions' events are refused. */
async function guardAfterJobToAll(jid: string) {
  const guard = new LoopGuard(300);
  const [call, empty] = [{ fun: 'f.f', args: [], kwargs: new Dict() }, Buffer.alloc(1)];
  const reaction = { kind: 'runner', file: 'r.sls', fun: 'f.f', call } as const;
  await store.write(async (db) => {
    const deliveries = minions
      .slice(0, 100)
      .map((minion) => ({ minion, status: 'sent' as const, journal: null }));
    await insertJob(db, { jid, spec: empty, created: 0, deadline: 0 }, deliveries);
    await addCause(db, { jid, root: '', chain: empty });
  });
  return async (senders: string[], times: number, hosts: number) => {
    let refused = 0;
    for (const minion of Array.from({ length: times }, () => senders).flat()) {
      const step = { reaction, tag: 't', root: '', before: [], traced: false, minion };
      refused += Number(await guard.refuses(store.db, step, hosts));
    }
    return refused;
  };
}

test('a fleet that starts three times is no loop, nor is a busy minion that gets no jobs', async () => {
  const refusals = await guardAfterJobToAll('1');
  expect(await refusals(minions, 3, minions.length)).toBe(0);
  expect(await refusals(['ci'], 1000, minions.length)).toBe(0);
});

test('one minion that guard rests for a minute, and the others do not', async () => {
  const refusals = await guardAfterJobToAll('2');
  expect([await refusals(['m1'], 310, 1), await refusals(['m2'], 1, 1)]).toEqual([10, 0]);
  vi.advanceTimersByTime(61_000);
  expect(await refusals(['m1'], 1, 1)).toBe(0);
});

test('guard that fan out are stopped much sooner, and for all', async () => {
  const refusals = await guardAfterJobToAll('3');
  expect(await refusals(['m1', 'm2', 'm3'], 21, 3)).toBe(1);
  expect(await refusals(['m4'], 1, 3)).toBe(1);
});
