import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { decodeStored } from '@brine/common/mine/answer.ts';
import { encode } from '@brine/common/protocol/codec.ts';
import { toPlain } from '@brine/common/values/convert.ts';
import { dict } from '@brine/common/values/value.ts';
import { SEEDED } from '../../../../../test/support/arbitrary-values.ts';
import { removeMine, saveMine } from '../../store/mine.ts';
import { saveMinions } from '../../store/minions.ts';
import { Store } from '../../store/store.ts';
import { ruleOf } from './access.ts';
import { Mine, mineOf } from './mine.ts';

const NODEGROUPS = dict({ fronts: 'G@role:web' });

async function opened() {
  const data_dir = mkdtempSync(join(tmpdir(), 'brine-mine-'));
  const store = await Store.open({ data_dir, pki_dir: data_dir });
  onTestFinished(() => store.close().then(() => rmSync(data_dir, { recursive: true })));
  return {
    store,
    describe: (id, grains) =>
      store.write((db) => saveMinions(db, [{ id, grains: encode(grains) }])),
    put: (id, value, allow = null, name = 'x') => {
      const rule = ruleOf(allow && { target: allow[0], type: allow[1] }, NODEGROUPS);
      const entry = { name, allow: rule, value: value === undefined ? null : encode(value) };
      return store.write((db) => saveMine(db, id, [entry], false));
    },
    ask: async (reader, target = '*', type = 'glob') => {
      const question = { target, type, names: ['x'], grouped: false };
      const { data, warnings } = await mineOf(store, NODEGROUPS).get(
        question,
        reader && { trusted: ['*'], ...reader },
      );
      return { data: toPlain(decodeStored(data)), warnings };
    },
  };
}

test('after any change of entries, rules or grains, the answer is what the store holds', async () => {
  const { store, describe, put, ask } = await opened();
  const ids = ['a', 'b', 'c'];
  const [roles, entries] = [{ a: 'web', b: 'web', c: 'web' }, new Map()];
  for (const id of ids) await describe(id, { role: 'web' });
  const [id, role] = [fc.constantFrom(...ids), fc.constantFrom('web', 'db')];
  const action = fc.constantFrom('put', 'guard', 'fail', 'remove', 'describe');
  const step = fc.asyncProperty(
    action,
    id,
    role,
    fc.nat(2),
    id,
    async (act, id, role, n, reader) => {
      if (act === 'describe') await describe(id, { role: (roles[id] = role) });
      else if (act === 'remove')
        await store.write((db) => removeMine(db, [id])).then(() => entries.delete(id));
      else {
        const onlyFor = act === 'put' ? null : role;
        await put(id, act === 'fail' ? undefined : n, onlyFor && [`role:${onlyFor}`, 'grain']);
        entries.set(id, { onlyFor, value: act === 'fail' ? entries.get(id)?.value : n });
      }
      const wanted = ids
        .filter((one) => roles[one] === 'web' && entries.get(one)?.value !== undefined)
        .filter((one) => [null, roles[reader]].includes(entries.get(one).onlyFor))
        .map((one) => [one, entries.get(one).value]);
      expect(Object.entries((await ask({ id: reader }, 'fronts', 'nodegroup')).data)).toEqual(
        wanted,
      );
    },
  );
  await fc.assert(step, { ...SEEDED, numRuns: 200, endOnFailure: true });
});

test('a rule that cannot be judged for a reader withholds its entry, and says so', async () => {
  const { put, ask } = await opened();
  await put('a', 1, ['not G@role:db', 'compound']);
  expect(await ask({ id: 'new' })).toEqual({
    data: {},
    warnings: [expect.stringContaining('no grains of new')],
  });
  expect((await ask({ id: 'new', grains: dict({ role: 'web' }) })).data).toEqual({ a: 1 });
});

test('a pattern that backtracks without end is stopped, in a target or a rule', async () => {
  const { put, ask } = await opened();
  const long = 'a'.repeat(64);
  await put(long, 1);
  await put('b', 2, ['(a+)+b', 'pcre']);
  await expect(ask(undefined, '(a+)+b', 'pcre')).rejects.toThrow('took over');
  expect(await ask({ id: long })).toEqual({
    data: { [long]: 1 },
    warnings: [expect.stringMatching(/for b,.*took over/)],
  });
});

test("a minion's entries are bounded together, and a refusal loses none", async () => {
  const { put, ask } = await opened();
  await put('a', 'small');
  await put('a', 'x'.repeat(3e6), null, 'large');
  await expect(put('a', 'x'.repeat(3e6))).rejects.toThrow('at most 256 entries and 4194304 bytes');
  expect((await ask()).data).toEqual({ a: 'small' });
});

test('what was read is kept while questions come, and let go when they stop', async () => {
  const { store, describe, put } = await opened();
  await describe('a', {});
  await put('a', 1);
  let values = 0;
  const db = store.db.withPlugin({
    transformQuery: ({ node }) => node,
    async transformResult({ result }) {
      values += result.rows.filter((row) => row.value).length;
      return result;
    },
  });
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const mine = new Mine(db, NODEGROUPS);
  const read = [];
  for (const pause of [0, 10_000, 10_000, 15_000]) {
    vi.advanceTimersByTime(pause);
    await mine.get({ target: '*', type: 'glob', names: ['x'], grouped: false });
    read.push(values);
  }
  expect(read).toEqual([1, 1, 1, 2]);
});
