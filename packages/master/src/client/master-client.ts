import { setTimeout as wait } from 'node:timers/promises';
import type { MasterConfig } from '@brine/common/config/master.ts';
import type { Log } from '@brine/common/log/log.ts';
import { askLocal, Unreachable, type LocalOptions } from '@brine/common/protocol/local-socket.ts';
import type { Answer, Ask } from '@brine/common/protocol/service.ts';
import { operator } from '../access/principal.ts';
import { controlService, controlSocket, type ControlService } from '../control/service.ts';

const RETRY_MS = 200;

/** The running master, as a program on its host sees it. */
export class MasterClient {
  constructor(
    private readonly config: MasterConfig,
    private readonly principal = operator(),
  ) {}

  get #timeoutMs(): number {
    return this.config.gather_job_timeout * 1000;
  }

  async ask<Name extends keyof ControlService>(
    name: Name,
    body: Ask<ControlService, Name>,
    options: LocalOptions<ControlService, Name> = {},
  ): Promise<Answer<ControlService, Name>> {
    try {
      const withTimeout = { timeoutMs: this.#timeoutMs, sender: this.principal, ...options };
      return await askLocal(controlSocket(this.config), controlService, name, body, withTimeout);
    } catch (error) {
      if (error instanceof Unreachable)
        error.message = `The master is not responding: ${error.message}`;
      throw error;
    }
  }

  /** Retries `attempt` while the master restarts, for up to `gather_job_timeout`. */
  async persist<T>(attempt: () => Promise<T>): Promise<T> {
    for (let lostAt: number | undefined; ; await wait(RETRY_MS)) {
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof Unreachable) || error.stage === 'frozen') throw error;
        if (error.stage === 'closed' || lostAt === undefined) lostAt = performance.now();
        if (performance.now() - lostAt > this.#timeoutMs) throw error;
      }
    }
  }
}

export interface ClientParts {
  readonly config: MasterConfig;
  readonly log: Log;
  readonly master: MasterClient;
}
