import { fork, type ChildProcess } from 'node:child_process';
import { closeSync } from 'node:fs';
import { finished } from 'node:stream/promises';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import { warnOnce, type Log } from '@brine/common/log/log.ts';
import { masterStopping, Stopped, timeLimit } from '@brine/common/pillar/fault.ts';
import { Progress } from './progress.ts';
import type { FromWorker, Outcome, ToWorker } from './service.ts';

/** A worker keeps the time limit itself, and kills its commands. One that fails to is killed. */
const GRACE_MS = 2000;
const KEPT_STDERR = 8192;

export interface WorkerSetup {
  /** The bundle of `worker.ts`. */
  readonly file: string;
  readonly config: MasterConfig;
  /** The master's `config` and `opts`, encoded. */
  readonly loaded: Uint8Array;
  readonly log: Log;
}

/** Answers a template's call of a runner. Both are encoded. */
export type Serve = (call: Uint8Array) => Promise<Uint8Array>;

interface Running {
  readonly serve: Serve;
  readonly timer: NodeJS.Timeout;
  resolve(outcome: Outcome): void;
  reject(error: Error): void;
}

/**
 * One worker, which does one task at a time. Unlike a thread, a process gives all its memory back
 * when it ends, and cannot take the master with it when it runs out.
 */
export class WorkerProcess {
  /** Resolves when the process has gone. */
  readonly ended: Promise<void>;
  readonly #child: ChildProcess;
  readonly #progress = Progress.create();
  #running: Running | undefined;
  #stderr = '';
  /** Why the master ended it. */
  #reason: Error | undefined;
  #gone = false;
  #lastFile: string | undefined;

  constructor(private readonly setup: WorkerSetup) {
    this.#child = fork(setup.file, {
      stdio: ['ignore', 'ignore', 'pipe', 'ipc', this.#progress.descriptor],
      serialization: 'advanced',
      // A worker whose template never yields would not notice that its master has died.
      execPath: 'setpriv',
      execArgv: [
        '--pdeathsig=KILL',
        process.execPath,
        `--max-old-space-size=${setup.config.pillar_memory_mb}`,
      ],
    });
    this.#child.stderr?.on('data', (chunk: Buffer) => {
      this.#stderr = (this.#stderr + chunk.toString()).slice(-KEPT_STDERR);
    });
    this.#child.on('message', (message: FromWorker) => this.#hear(message));
    this.ended = new Promise<string>((resolve) => {
      this.#child.on('error', (error) => resolve(`failed: ${error.message}`));
      this.#child.on('exit', (code, signal) => {
        // Ctrl-C reaches the master's workers too.
        if (signal === 'SIGINT') this.#reason ??= masterStopping();
        const how = signal ? `got ${signal}` : `exited with status ${code}`;
        void this.#drainStderr().then(() => resolve(how));
      });
    }).then((how) => this.#onExit(how));
    this.#send({ type: 'setup', loaded: setup.loaded });
  }

  get isUsable(): boolean {
    return this.#child.connected && !this.#reason && !this.#gone;
  }

  /** The file that it last began to render. */
  get file(): string | undefined {
    return this.#gone ? this.#lastFile : this.#progress.file;
  }

  async run(task: Uint8Array, serve: Serve): Promise<Outcome> {
    const { pillar_timeout } = this.setup.config;
    const timer = setTimeout(
      () => this.#kill(timeLimit(pillar_timeout)),
      pillar_timeout * 1000 + GRACE_MS,
    );
    this.#stderr = '';
    try {
      return await new Promise((resolve, reject) => {
        this.#running = { serve, timer, resolve, reject };
        this.#send({ type: 'task', task });
      });
    } finally {
      clearTimeout(timer);
      this.#running = undefined;
    }
  }

  /** Has it end its commands and exit. */
  async stop(): Promise<void> {
    this.#reason ??= masterStopping();
    if (this.#child.connected) this.#child.disconnect();
    const timer = setTimeout(() => this.#kill(masterStopping()), GRACE_MS);
    await this.ended;
    clearTimeout(timer);
  }

  #kill(reason: Error): void {
    this.#reason ??= reason;
    this.#child.kill('SIGKILL');
  }

  #send(message: ToWorker): void {
    // If it has died, its exit says why.
    if (this.#child.connected) this.#child.send(message, () => {});
  }

  #hear(message: FromWorker): void {
    const { log } = this.setup;
    switch (message.type) {
      // Its start does not count, or it could be killed with a command running.
      case 'ready':
        return void this.#running?.timer.refresh();
      case 'done':
        return this.#running?.resolve(message.outcome);
      case 'failed':
        return this.#running?.reject(new BrineError(message.error));
      case 'call':
        return void this.#answer(message.n, message.call);
      case 'log':
        // Each worker meets the same warnings, and workers come and go.
        if (message.level === 'warn') warnOnce(log, message.text);
        else if (message.level !== 'silent') log[message.level](message.text);
    }
  }

  async #answer(n: number, call: Uint8Array): Promise<void> {
    const answer = await (this.#running?.serve(call).catch(messageOf) ?? 'the compile has ended');
    this.#send({ type: 'answer', n, answer });
  }

  /** Waits for the rest of its stderr, which a program that it left behind may hold open. */
  async #drainStderr(): Promise<void> {
    const { stderr } = this.#child;
    if (!stderr) return;
    await finished(stderr, { signal: AbortSignal.timeout(GRACE_MS) }).catch(() => stderr.destroy());
  }

  #onExit(how: string): void {
    this.#lastFile = this.#progress.file;
    this.#gone = true;
    closeSync(this.#progress.descriptor);
    const fault = this.#reason ?? this.#faultOf(how);
    if (this.#running) this.#running.reject(fault);
    else if (!this.#reason) this.setup.log.error(`a pillar worker: ${fault.message}`);
  }

  #faultOf(how: string): Error {
    const { pillar_memory_mb } = this.setup.config;
    return this.#stderr.includes('heap out of memory')
      ? new Stopped(`it needed more than ${pillar_memory_mb} MB (pillar_memory_mb)`)
      : new BrineError(`its process ${how}\n${this.#stderr}`.trim());
  }
}
