import { EventEmitter } from 'node:events';
import type { Return } from '@brine/common/protocol/job.ts';

/** What the master's parts report for its metrics. Nothing listens unless `metrics_port` is set. */
export const measurements = new EventEmitter<{
  job: [];
  returns: [stored: readonly (Return & { readonly jid: string })[]];
  /** A task in the worker pool, without its wait for a worker. */
  render: [kind: string, ms: number];
  commit: [ms: number, succeeded: boolean];
  refusal: [of: 'key' | 'enrolment' | 'connection' | 'login' | 'session'];
}>();
