import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { dict } from '@brine/common/values/value.ts';
import { checkpoints } from './checkpoints.ts';
import { Journal } from './journal.ts';

test('finished states are on disk after a change, and before the next change or wait', async (t) => {
  const data_dir = mkdtempSync(join(tmpdir(), 'brine-'));
  t.onTestFinished(() => rmSync(data_dir, { recursive: true }));
  const journal = new Journal({ data_dir, journal_max_mb: 1 });
  await journal.open();
  const { checkpoint, beforeChange } = checkpoints({ journal, log: console }, '1');
  const finish = (key, changes = {}) =>
    checkpoint(key, dict({ result: true, changes: dict(changes) }));
  const noted = () => Array.from(journal.states('1').keys(), String).join('');

  finish('a');
  expect(noted()).toBe('');
  beforeChange();
  expect(noted()).toBe('a');
  finish('b');
  finish('c', { file: 'new' });
  expect(noted()).toBe('abc');
  finish('d');
  await nextTurn();
  expect(noted()).toBe('abcd');
});
