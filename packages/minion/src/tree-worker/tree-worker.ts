import { constants } from 'node:os';
import { Child } from '@brine/common/child/child.ts';
import type { Log } from '@brine/common/log/log.ts';
import { keepSecrets } from '@brine/common/log/secrets.ts';
import { bindGroup } from '@brine/common/process/groups.ts';
import { signalTree } from '@brine/common/process/process-tree.ts';
import type { Answer, Ask } from '@brine/common/protocol/service.ts';
import { treeService, type TreeService } from './service.ts';

/**
 * A process for the tree's own code, which can be killed even in a loop that never yields. It starts
 * at the first request, and again after one has ended it.
 */
export class TreeWorker {
  #child: Child<TreeService> | undefined;

  constructor(private readonly log: Log) {}

  /** When `signal` aborts, the worker is killed with all that it started. */
  async ask<Name extends keyof TreeService>(
    name: Name,
    body: Ask<TreeService, Name>,
    signal?: AbortSignal,
  ): Promise<Answer<TreeService, Name>['value']> {
    const child = this.#child?.isUsable
      ? this.#child
      : new Child({ program: 'tree-worker', service: treeService, log: this.log, detached: true });
    this.#child = child;
    const stop = (): void => {
      if (child.pid !== undefined) signalTree(child.pid, constants.signals.SIGKILL);
      child.kill();
    };
    const unbind = bindGroup(child);
    signal?.addEventListener('abort', stop);
    try {
      const { value, secrets } = await child.ask(name, body);
      keepSecrets(secrets);
      return value;
    } finally {
      signal?.removeEventListener('abort', stop);
      unbind();
    }
  }

  close(): void {
    this.#child?.kill();
  }
}
