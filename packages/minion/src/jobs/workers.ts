import { fork, type ChildProcess } from 'node:child_process';
import { join } from 'node:path';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import type { Return } from '@brine/common/protocol/job.ts';
import { report, type Assignment } from './worker-service.ts';

/** How long an idle worker stays, before it exits and gives its memory back. */
const WARM_MS = 30_000;

export interface WorkerHooks {
  /** Runs before the worker is given the job. */
  onStart(pid: number): void;
  onProgress(text: string): void;
}

/** The daemon's child processes. Each busy job has one to itself, and one is kept warm. */
export class Workers {
  #idle: { readonly child: ChildProcess; readonly timer: NodeJS.Timeout } | undefined;

  readonly #nodeOptions = process.env.NODE_OPTIONS;

  constructor(private readonly log: Log) {
    // They are meant for Brine, not for the Node programs that jobs run.
    delete process.env.NODE_OPTIONS;
  }

  #acquire(): ChildProcess {
    const { child, timer } = this.#idle ?? {};
    clearTimeout(timer);
    this.#idle = undefined;
    if (child?.connected) return child;
    // In a session of its own, it outlives the daemon and can be ended with all that it started.
    return fork(join(__dirname, 'minion-worker.cjs'), {
      cwd: '/',
      env: { ...process.env, NODE_OPTIONS: this.#nodeOptions },
      detached: true,
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      serialization: 'advanced',
      execArgv: [],
    }).on('error', (error) => this.log.error(`a worker: ${error.message}`));
  }

  #release(child: ChildProcess): void {
    const dismiss = (): void => {
      if (this.#idle?.child === child) this.#idle = undefined;
      if (child.connected) child.disconnect();
    };
    if (this.#idle) dismiss();
    else this.#idle = { child, timer: setTimeout(dismiss, WARM_MS) };
  }

  /** The job's return, or how its process ended without one. */
  async run(job: Assignment, hooks: WorkerHooks): Promise<Return | string> {
    const child = this.#acquire();
    if (child.pid === undefined) throw new BrineError('no process could be started for it');
    try {
      hooks.onStart(child.pid);
      return await new Promise((resolve) => {
        child.on('close', (code, signal) => {
          resolve(signal ? `its process got ${signal}` : `its process exited with status ${code}`);
        });
        child.on('message', (bytes: Uint8Array) => {
          const message = conform(report, decode(bytes));
          if (message.type === 'log') this.log[message.level](message.text);
          else if (message.type === 'progress') hooks.onProgress(message.text);
          else resolve(message);
        });
        child.send(encode(job), () => {});
      });
    } finally {
      child.removeAllListeners('close').removeAllListeners('message');
      if (child.connected) this.#release(child);
    }
  }
}
