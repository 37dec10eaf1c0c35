import { userInfo } from 'node:os';
import { setTimeout as wait } from 'node:timers/promises';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { askLocal, Unreachable, type LocalOptions } from '@brine/common/protocol/local-socket.ts';
import type { Answer, Ask } from '@brine/common/protocol/service.ts';
import {
  controlService,
  controlSocket,
  type ControlService,
  type JobNews,
} from '../control/service.ts';

const RETRY_MS = 200;

/** Who is publishing, as Salt records it. */
export function operator(): string {
  const { SUDO_USER } = process.env;
  return SUDO_USER ? `sudo_${SUDO_USER}` : userInfo().username;
}

/** The running master, as a program on its host sees it. */
export class MasterClient {
  constructor(private readonly config: MasterConfig) {}

  get #timeoutMs(): number {
    return this.config.gather_job_timeout * 1000;
  }

  async ask<Name extends keyof ControlService>(
    name: Name,
    body: Ask<ControlService, Name>,
    options: LocalOptions<ControlService, Name> = {},
  ): Promise<Answer<ControlService, Name>> {
    try {
      const withTimeout = { timeoutMs: this.#timeoutMs, ...options };
      return await askLocal(controlSocket(this.config), controlService, name, body, withTimeout);
    } catch (error) {
      if (error instanceof Unreachable)
        error.message = `The master is not responding: ${error.message}`;
      throw error;
    }
  }

  /** Makes an attempt again each time that the master is lost and soon back. */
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

  /** Gives each of `minions` its outcome once, through a restart of the master. */
  async follow(
    jid: string,
    minions: readonly string[],
    onNews: (news: JobNews) => void | Promise<void>,
  ): Promise<void> {
    const waiting = new Set(minions);
    const onItem = async (batch: JobNews[]): Promise<void> => {
      for (const news of batch) {
        if (news.kind === 'progress' ? waiting.has(news.id) : waiting.delete(news.id))
          await onNews(news);
      }
    };
    await this.persist(async () => waiting.size > 0 && this.ask('watch', { jid }, { onItem }));
  }
}
