import { expect, onTestFinished, test, vi } from 'vitest';
import { Operations } from './operations.ts';

test.for([
  [{ timeoutMs: 5000 }, { timeoutMs: -55_000, deliverWithinMs: undefined }],
  [{ timeoutMs: 5000, deliverWithinMs: 90_000 }, { deliverWithinMs: 30_000 }],
])(
  "a minute's wait for the audit record counts towards the deadline of %o",
  async ([asked, left]) => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const publish = vi.fn();
    const store = { write: async () => vi.advanceTimersByTime(60_000) };
    const principal = { user: 'ann', via: 'cli' };
    const request = { calls: [{ fun: 'cmd.run' }], target: 'web', targetType: 'glob', ...asked };
    await new Operations({ store, publisher: { publish } }).publish(principal, request);
    expect(publish.mock.calls).toMatchObject([[principal, left, undefined]]);
  },
);
