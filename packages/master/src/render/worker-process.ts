import { closeSync } from 'node:fs';
import { Child, ChildDied, type RequestHooks } from '@brine/common/child/child.ts';
import { configToSend } from '@brine/common/child/messages.ts';
import type { Loaded } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { logTo, warnOnce, type Log } from '@brine/common/log/log.ts';
import { masterStopping, Stopped, timeLimit } from '@brine/common/pillar/fault.ts';
import type { Answer, Ask } from '@brine/common/protocol/service.ts';
import { Progress } from './progress.ts';
import { renderService, type RenderService } from './service.ts';

/** A worker keeps the time limit itself, and kills its commands. One that fails to is killed. */
const GRACE_MS = 2000;

/**
 * One pillar worker, under the master's limits of time and memory. Unlike a thread, a process gives
 * all its memory back when it ends, and cannot take the master with it when it runs out.
 */
export class WorkerProcess extends Child<RenderService> {
  readonly #progress: Progress;
  #isConfigured = false;
  /** Set once it has ended. */
  #last: { readonly file: string | undefined } | undefined;

  constructor(
    private readonly loaded: Loaded<MasterConfig>,
    log: Log,
  ) {
    const progress = Progress.create();
    super({
      program: 'pillar-worker',
      service: renderService,
      // Each worker meets the same warnings, and workers come and go.
      log: logTo('debug', (level, text) =>
        level === 'warn' ? warnOnce(log, text) : log[level]?.(text),
      ),
      heapMb: loaded.config.pillar_memory_mb,
      descriptor: progress.descriptor,
    });
    this.#progress = progress;
    void this.ended.then(() => {
      this.#last = { file: progress.file };
      closeSync(progress.descriptor);
    });
  }

  /** The file that it last began to render. */
  get file(): string | undefined {
    return (this.#last ?? this.#progress).file;
  }

  override async ask<Name extends keyof RenderService>(
    name: Name,
    body: Ask<RenderService, Name>,
    hooks?: RequestHooks,
  ): Promise<Answer<RenderService, Name>> {
    const { pillar_timeout } = this.loaded.config;
    const expire = (): void => this.kill(timeLimit(pillar_timeout));
    const timer = setTimeout(expire, pillar_timeout * 1000 + GRACE_MS);
    try {
      if (!this.#isConfigured) {
        await super.ask('configure', configToSend(this.loaded));
        this.#isConfigured = true;
        // Its start does not count, or it could be killed with a command running.
        timer.refresh();
      }
      return await super.ask(name, body, hooks);
    } catch (error) {
      throw error instanceof ChildDied ? this.#faultOf(error) : error;
    } finally {
      clearTimeout(timer);
    }
  }

  #faultOf({ message, signal, stderr }: ChildDied): Error {
    // Ctrl-C reaches the master's workers too.
    if (signal === 'SIGINT') return masterStopping();
    const { pillar_memory_mb } = this.loaded.config;
    return stderr.includes('heap out of memory')
      ? new Stopped(`it needed more than ${pillar_memory_mb} MB (pillar_memory_mb)`)
      : new BrineError(`${message}\n${stderr}`.trim());
  }
}
