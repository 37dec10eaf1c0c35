import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import { secretsField } from '@brine/common/log/secrets.ts';
import { Unreachable } from '@brine/common/protocol/local-socket.ts';
import type { Ask } from '@brine/common/protocol/service.ts';
import type { FleetEnd, FleetJob } from '@brine/minion/context/embed.ts';
import type { ControlService, Publication, Targeted } from '../control/service.ts';
import { unjudgedMinion, unknownMinion, type MinionAnswer } from './answers.ts';
import { followRollout } from './follow-rollout.ts';
import { followJob, withAdviceIfLost, publish } from './jobs.ts';
import { MasterClient, type ClientParts } from './master-client.ts';

export interface SendListener {
  /** Comes before any answer. */
  targeted?(targeted: Targeted): void | Promise<void>;
  /** As in `JobListener`, and also for each minion that the target could not be judged for. */
  answer(answer: MinionAnswer): void;
}

async function introduce(targeted: Targeted, listener: SendListener): Promise<void> {
  if (targeted.fault) throw new BrineError(targeted.fault);
  await listener.targeted?.(targeted);
  for (const id of targeted.unjudged) listener.answer(unjudgedMinion(id));
}

/** A lost master does not end the job, so the error says where to look for it. */
async function following<T>(jid: string | null, followed: Promise<T>): Promise<T> {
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
  master: MasterClient,
  publication: Publication,
  listener: SendListener,
): Promise<FleetEnd> {
  const published = await publish(master, publication);
  await introduce(published, listener);
  const { jid } = published;
  await following(jid, followJob(master, published, listener));
  return jid === null ? {} : { jid };
}

async function inBatches(
  master: MasterClient,
  rollout: Ask<ControlService, 'startRollout'>,
  listener: SendListener,
): Promise<FleetEnd> {
  const advice = "The batches may have begun; see 'brine-run rollouts.list'.";
  const started = await withAdviceIfLost(master.ask('startRollout', rollout), advice);
  await introduce(started, listener);
  const { id: jid, missing } = started;
  if (jid !== null) return { jid, ...(await following(jid, followRollout(master, jid, listener))) };
  for (const id of missing) listener.answer(unknownMinion(id));
  return {};
}

/** Publishes a job for a runner, and follows it to its end. */
export function sendJob(
  { master, config }: ClientParts,
  job: FleetJob,
  listener: SendListener,
): Promise<FleetEnd> {
  const { target, targetType, call, subset, batch, returnTo, timeout = config.timeout } = job;
  const timeoutMs = Math.ceil(timeout * 1000);
  const publication = {
    target,
    targetType,
    calls: [call],
    subset,
    timeoutMs,
    returnTo,
    ...secretsField([...call.args, call.kwargs, returnTo?.kwargs ?? null]),
  };
  if (batch === undefined) return allAtOnce(master, publication, listener);
  const maxFailures = job.failhard ? 1 : undefined;
  return inBatches(master, { ...publication, batch, maxFailures }, listener);
}
