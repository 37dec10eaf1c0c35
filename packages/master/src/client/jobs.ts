import { Exit } from '@brine/common/cli/program.ts';
import { Unreachable } from '@brine/common/protocol/local-socket.ts';
import type { JobNews, Publication, Published } from '../control/service.ts';
import { absentMinion, answerFrom, unknownMinion, type MinionAnswer } from './answers.ts';
import { MasterClient } from './master-client.ts';

/** If the connection breaks after a request was sent, adds `advice` on how to check its outcome. */
export async function withAdviceIfLost<T>(asked: Promise<T>, advice: string): Promise<T> {
  try {
    return await asked;
  } catch (error) {
    if (!(error instanceof Unreachable) || error.stage === 'absent') throw error;
    throw new Exit(`${error.message}\n${advice}`, 1);
  }
}

export function publish(master: MasterClient, request: Publication): Promise<Published> {
  const advice = "The job may have been published; see 'brine-run jobs.list_jobs'.";
  return withAdviceIfLost(master.ask('publish', request), advice);
}

export interface JobListener {
  /** Comes once for each minion that matched, and each listed id that has no key. */
  answer(answer: MinionAnswer): void | Promise<void>;
  progress?(id: string, text: string): void;
}

/** Follows a job to its end, through a restart of the master. */
export async function followJob(
  master: MasterClient,
  { jid, minions, missing }: Published,
  listener: JobListener,
): Promise<void> {
  for (const id of missing) await listener.answer(unknownMinion(id));
  if (jid === null) return;
  const waiting = new Set(minions);
  const onItem = async (batch: JobNews[]): Promise<void> => {
    for (const news of batch) {
      const { id } = news;
      if (!waiting.has(id)) continue;
      if (news.kind === 'progress') listener.progress?.(id, news.text);
      else {
        waiting.delete(id);
        await listener.answer(
          news.kind === 'return' ? answerFrom(id, news) : absentMinion(id, news.standing, jid),
        );
      }
    }
  };
  await master.persist(async () => waiting.size > 0 && master.ask('watch', { jid }, { onItem }));
}
