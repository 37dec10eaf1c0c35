import { Child } from '@brine/common/child/child.ts';
import { ChildPool } from '@brine/common/child/pool.ts';
import type { Log } from '@brine/common/log/log.ts';
import { workerService } from './worker-service.ts';

export type Workers = ChildPool<Child<typeof workerService>>;

/** The processes of a daemon's jobs. Each busy job has one to itself, and one is kept warm. */
export function jobWorkers(log: Log): Workers {
  const { NODE_OPTIONS } = process.env;
  // They are meant for Brine, not for the Node programs that jobs run.
  delete process.env.NODE_OPTIONS;
  const setup = {
    program: 'minion-worker',
    service: workerService,
    log,
    env: { NODE_OPTIONS },
    outlivesParent: true,
    // In a session of its own, it can be ended with all that it started.
    detached: true,
  };
  return new ChildPool({ start: () => new Child(setup), idleMs: 30_000, maxIdle: 1 });
}
