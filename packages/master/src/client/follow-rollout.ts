import type { Entry, SkipReason } from '../control/rollout-record.ts';
import type { RolloutNews } from '../control/rollouts.ts';
import { absentMinion, answerFrom, unknownMinion, type MinionAnswer } from './answers.ts';
import type { MasterClient } from './master-client.ts';

export interface RolloutListener {
  /** Called once for each minion. `jid` is the job that it was sent, if any. */
  answer(answer: MinionAnswer & { readonly jid?: string }): void | Promise<void>;
  /** Called for each entry of the log, before the answers that it holds. */
  entry?(entry: Entry): void;
}

function unsentMinion(id: string, why: SkipReason): MinionAnswer {
  if (why === 'no key') return unknownMinion(id);
  const absent = absentMinion(id, 'never delivered', '');
  const stopped = 'Minion did not return. [Not sent]\nThe rollout stopped before its turn.';
  return why === 'stopped' ? { ...absent, value: stopped } : absent;
}

function answersIn({ entry, returned }: RolloutNews): Parameters<RolloutListener['answer']>[0][] {
  if (entry.kind === 'skipped') return entry.minions.map((id) => unsentMinion(id, entry.why));
  if (entry.kind !== 'returned' && entry.kind !== 'silent') return [];
  const { id, jid } = entry;
  const standing = entry.kind === 'silent' ? entry.standing : 'returned';
  if (standing === 'rebooting') {
    const value =
      'Minion did not return. [Not rebooted]\nIt ran the job, and has not come back from the reboot.';
    return [{ ...absentMinion(id, 'returned', jid), value, jid }];
  }
  return [{ ...(returned ? answerFrom(id, returned) : absentMinion(id, standing, jid)), jid }];
}

/** Follows a rollout from start to end, through a restart of the master. Gives why it was cut short. */
export async function followRollout(
  master: MasterClient,
  id: string,
  listener: RolloutListener,
): Promise<{ stopped: string | undefined }> {
  let from = 0;
  let stopped: string | undefined;
  const onItem = async (news: RolloutNews): Promise<void> => {
    from += 1;
    if (news.entry.kind === 'stopped') stopped = news.entry.reason;
    listener.entry?.(news.entry);
    for (const answer of answersIn(news)) await listener.answer(answer);
  };
  await master.persist(() => master.ask('watchRollout', { id, from }, { onItem }));
  return { stopped };
}
