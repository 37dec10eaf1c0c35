import { sql } from 'kysely';
import { expect, onTestFinished, test, vi } from 'vitest';
import { pillarTree } from '../../../../test/support/pillar-tree.ts';
import { Store } from '../store/store.ts';
import { expireAuditRecords, lastAuditRecords } from './audit.ts';
import { passGate } from './gate.ts';

async function opened(settings = {}) {
  const { loaded, log, logged } = pillarTree({}, settings);
  const store = await Store.open(loaded.config);
  onTestFinished(() => store.close());
  return {
    store,
    logged,
    pass: (via, effect, subject = 'x.y', operation = 'runner') =>
      passGate({ log, store }, { user: 'ann', via }, { operation, effect, subjects: [subject] }),
    records: () =>
      store.write(async (db) => {
        await expireAuditRecords(db, loaded.config);
        return lastAuditRecords(db, 10);
      }),
  };
}

test('a template may only read what minions reported, and its refusals are recorded', async () => {
  const { pass, records } = await opened();
  await pass('template', 'reads-minion-data');
  for (const effect of ['reads', 'changes'])
    await expect(pass('template', effect)).rejects.toThrow('x.y cannot be called from a template');
  const refused = { actor: 'ann', via: 'template', refusal: expect.stringContaining('template') };
  expect(await records()).toMatchObject([refused, refused]);
});

test('without its record a change is refused, and a look is not', async () => {
  const { store, pass, logged } = await opened();
  await sql`drop table audit`.execute(store.db);
  await expect(pass('cli', 'changes')).rejects.toThrow('audit');
  await pass('cli', 'reads');
  await expect.poll(() => logged).toEqual([expect.stringContaining('an audit record is lost')]);
});

test.for([
  [90, ['new\\x00']],
  [0, ['old', 'new\\x00']],
])('records are kept for keep_audit_days %i', async ([keep_audit_days, kept]) => {
  const { pass, records } = await opened({ keep_audit_days });
  await pass('cli', 'changes', 'old');
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 91 * 86_400_000);
  onTestFinished(() => clock.mockRestore());
  await pass('cli', 'changes', 'new\0');
  expect((await records()).map(({ subject }) => subject)).toEqual(kept);
});

test('what the reactor and the schedule did expires with jobs, unless it changed keys', async () => {
  const { pass, records } = await opened();
  await pass('cli', 'changes', 'typed');
  await pass('reactor', 'changes', 'reaction');
  await pass('reactor', 'changes', 'delete web', 'keys');
  await pass('schedule', 'changes', 'tick');
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 2 * 86_400_000);
  onTestFinished(() => clock.mockRestore());
  await pass('schedule', 'changes', 'new tick');
  const kept = (await records()).map(({ subject }) => subject);
  expect(kept.toSorted()).toEqual(['delete web', 'new tick', 'typed']);
});
