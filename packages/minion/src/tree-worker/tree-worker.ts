import { fork, type ChildProcess } from 'node:child_process';
import { constants } from 'node:os';
import { join } from 'node:path';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import { keepSecrets } from '@brine/common/log/secrets.ts';
import { bindGroup } from '@brine/common/process/groups.ts';
import { signalTree } from '@brine/common/process/process-tree.ts';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import { checkAnswer, type Answer, type Ask } from '@brine/common/protocol/service.ts';
import { treeReport, treeService, type TreeService } from './service.ts';

/**
 * A process for the tree's own code, which can be killed even in a loop that never yields. It starts
 * at the first request, and again after one has ended it.
 */
export class TreeWorker {
  #child: ChildProcess | undefined;

  constructor(private readonly log: Log) {}

  #start(): ChildProcess {
    return fork(join(__dirname, 'minion-worker.cjs'), ['tree'], {
      detached: true,
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      serialization: 'advanced',
      execArgv: [],
    }).on('error', (error) => this.log.error(`a tree worker: ${error.message}`));
  }

  /** When `signal` aborts, the worker is killed with all that it started. */
  async ask<Name extends keyof TreeService>(
    name: Name,
    body: Ask<TreeService, Name>,
    signal?: AbortSignal,
  ): Promise<Answer<TreeService, Name>> {
    const child = this.#child?.connected ? this.#child : this.#start();
    const { pid } = child;
    if (pid === undefined) throw new BrineError('no process could be started for it');
    this.#child = child;
    const stop = (): void => {
      signalTree(pid, constants.signals.SIGKILL);
      this.close();
    };
    const unbind = bindGroup(child);
    signal?.addEventListener('abort', stop);
    try {
      const answer = await new Promise((resolve, reject) => {
        child.on('close', (code, ending) => {
          reject(new BrineError(`its process ended with ${ending ?? `status ${code}`}`));
        });
        child.on('message', (bytes: Uint8Array) => {
          const report = conform(treeReport, decode(bytes));
          if (report.type === 'log') this.log[report.level](report.text);
          else if (report.type === 'fault') reject(new BrineError(report.message));
          else {
            keepSecrets(report.secrets);
            resolve(report.answer);
          }
        });
        child.send(encode({ name, body }), () => {});
      });
      return checkAnswer(treeService, name, answer);
    } finally {
      child.removeAllListeners('close').removeAllListeners('message');
      signal?.removeEventListener('abort', stop);
      unbind();
    }
  }

  close(): void {
    this.#child?.kill('SIGKILL');
    this.#child = undefined;
  }
}
