import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import { secretsField } from '@brine/common/log/secrets.ts';
import { Unreachable } from '@brine/common/protocol/local-socket.ts';
import type { Ask } from '@brine/common/protocol/service.ts';
import type { FleetEnd, FleetJob } from '@brine/minion/context/embed.ts';
import type { ControlService, Publication, Targeted } from '../control/service.ts';
import type { RunnerContext } from '../runners/define.ts';
import {
  absentMinion,
  answerFrom,
  unjudgedMinion,
  unknownMinion,
  type MinionAnswer,
} from './answers.ts';
import { inDoubt, publish } from './attend.ts';
import { followRollout } from './follow-rollout.ts';

export interface JobListener {
  /** Comes before any answer. */
  targeted?(targeted: Targeted): void | Promise<void>;
  /** Comes once for each minion that matched or could not be judged, and each listed id that has no key. */
  answer(answer: MinionAnswer): void;
}

async function introduce(targeted: Targeted, listener: JobListener): Promise<void> {
  if (targeted.fault) throw new BrineError(targeted.fault);
  await listener.targeted?.(targeted);
  for (const id of targeted.unjudged) listener.answer(unjudgedMinion(id));
}

/** A lost master does not end the job, so the error says where to look for it. */
async function following<T>(jid: string, followed: Promise<T>): Promise<T> {
  try {
    return await followed;
  } catch (error) {
    if (!(error instanceof Unreachable)) throw error;
    throw new BrineError(
      `${messageOf(error)}\nThe job goes on; see 'brine-run jobs.status ${jid}'.`,
    );
  }
}

async function allAtOnce(
  context: RunnerContext,
  publication: Publication,
  listener: JobListener,
): Promise<FleetEnd> {
  const { master } = context;
  const published = await publish(master, publication);
  await introduce(published, listener);
  const { jid, minions, missing } = published;
  for (const id of missing) listener.answer(unknownMinion(id));
  if (jid === null) return {};
  const followed = master.follow(jid, minions, (news) => {
    if (news.kind === 'return') listener.answer(answerFrom(news.id, news));
    if (news.kind === 'absent') listener.answer(absentMinion(news.id, news.standing, jid));
  });
  await following(jid, followed);
  return { jid };
}

async function inBatches(
  context: RunnerContext,
  rollout: Ask<ControlService, 'startRollout'>,
  listener: JobListener,
): Promise<FleetEnd> {
  const { master } = context;
  const advice = "The batches may have begun; see 'brine-run rollouts.list'.";
  const started = await inDoubt(master.ask('startRollout', rollout), advice);
  await introduce(started, listener);
  const { id: jid, missing } = started;
  if (jid !== null) return { jid, ...(await following(jid, followRollout(master, jid, listener))) };
  for (const id of missing) listener.answer(unknownMinion(id));
  return {};
}

/** Publishes a job for a runner, and follows it to its end. */
export function sendJob(
  context: RunnerContext,
  job: FleetJob,
  listener: JobListener,
): Promise<FleetEnd> {
  const { target, targetType, call, subset, batch, timeout = context.config.timeout } = job;
  const timeoutMs = Math.ceil(timeout * 1000);
  const publication = {
    target,
    targetType,
    calls: [call],
    subset,
    timeoutMs,
    user: context.user,
    ...secretsField([...call.args, call.kwargs]),
  };
  if (batch === undefined) return allAtOnce(context, publication, listener);
  const maxFailures = job.failhard ? 1 : undefined;
  return inBatches(context, { ...publication, batch, maxFailures }, listener);
}
