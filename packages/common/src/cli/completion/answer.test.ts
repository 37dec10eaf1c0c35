import { Command } from 'commander';
import { expect, onTestFinished, test, vi } from 'vitest';
import { answer } from './answer.ts';

test('a completion that never comes does not hold up the shell', () => {
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  const exit = vi.spyOn(process, 'exit').mockImplementation(() => {});
  onTestFinished(() => {
    vi.useRealTimers();
    exit.mockRestore();
  });
  void answer(new Command('brine'), 'brine we', () => new Promise(() => {}));
  vi.advanceTimersByTime(3000);
  expect(exit).toHaveBeenCalledWith(1);
});
