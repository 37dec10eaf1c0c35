import { expect, test, vi } from 'vitest';
import { newJid } from './jid.ts';

test('jids rise through a small step back of the clock, and follow a large one', (t) => {
  t.onTestFinished(() => void vi.useRealTimers());
  const jidAt = (time: string) => {
    vi.setSystemTime(time);
    return newJid();
  };
  const ahead = jidAt('2031-01-01T00:00:01Z');
  expect(BigInt(jidAt('2031-01-01T00:00:00Z'))).toBe(BigInt(ahead) + 1n);
  expect(jidAt('2030-01-01T00:00:00Z')).toMatch(/^20300101000000000/);
});
