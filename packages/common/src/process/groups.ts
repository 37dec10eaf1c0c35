import { unlessCode } from '../errors/error.ts';

const FATAL = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** A program that may be yet to start. */
interface Leader {
  readonly pid?: number;
}

const leaders = new Set<Leader>();

/** Kills a process, or with a negative id its group. One that has gone is no error. */
export function kill(pid: number): void {
  unlessCode(['ESRCH', 'EPERM'], () => process.kill(pid, 'SIGKILL'));
}

function dieTogether(signal: NodeJS.Signals): void {
  for (const { pid } of leaders) if (pid !== undefined) kill(-pid);
  process.off(signal, dieTogether);
  // A daemon has a listener of its own, and stops in its own time.
  if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
}

/**
 * Has a program in a session of its own, which Ctrl-C does not reach, end with this process. Gives
 * the function that undoes it: a listener needs the event loop, so while one is set a signal cannot
 * stop a template that never yields.
 */
export function bindGroup(leader: Leader): () => void {
  if (leaders.size === 0) for (const signal of FATAL) process.prependListener(signal, dieTogether);
  leaders.add(leader);
  return () => {
    leaders.delete(leader);
    if (leaders.size === 0) for (const signal of FATAL) process.off(signal, dieTogether);
  };
}
