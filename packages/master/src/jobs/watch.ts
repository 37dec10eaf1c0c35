import { BrineError } from '@brine/common/errors/error.ts';
import type { Caller } from '@brine/common/protocol/local-socket.ts';
import type { JobNews } from '../control/service.ts';
import type { MasterParts } from '../parts.ts';
import { deliveriesOf, findJob, readReturn, type Delivery } from '../store/jobs.ts';
import { standingOf } from './describe.ts';

const SURVEY_MS = 500;

/** Tells `caller` the outcome of a job on each of its minions, as soon as there is one. */
export async function watchJob(parts: MasterParts, jid: string, caller: Caller): Promise<void> {
  const { store, presence, dispatcher, config } = parts;
  // How long a minion that has the job may be disconnected before the wait for it ends.
  const patienceMs = config.gather_job_timeout * 1000;
  const job = await findJob(store.db, jid);
  if (!job) throw new BrineError(`there is no job ${jid}`);
  const waiting = new Set((await deliveriesOf(store.db, jid)).map(({ minion }) => minion));
  const changed = new Set<string>();
  const lastSeen = new Map<string, number>();
  const began = performance.now();
  let wake = (): void => {};

  const tell = (news: JobNews): Promise<void> => caller.send(news);
  const stopObserving = dispatcher.observe(jid, {
    changed(minion) {
      changed.add(minion);
      wake();
    },
    progress(id, text) {
      if (waiting.has(id) && caller.backlog === 0) void tell({ kind: 'progress', id, text });
    },
  });

  async function tellReturn(id: string): Promise<boolean> {
    const returned = await readReturn(store.db, jid, id);
    if (returned && waiting.delete(id)) await tell({ kind: 'return', id, ...returned });
    return returned !== undefined;
  }

  const mayStillAnswer = ({ minion, status }: Delivery): boolean => {
    const now = performance.now();
    if (presence.ready(minion)) lastSeen.set(minion, now);
    const recentlyThere = now - (lastSeen.get(minion) ?? began) < patienceMs;
    if (status === 'running') return recentlyThere;
    if (status !== 'queued' && status !== 'sent') return false;
    // Word of a job that was sent may be on its way back with a minion that is reconnecting.
    return (
      Date.now() < job.deadline ||
      (status === 'sent' && presence.isArriving(minion) && recentlyThere)
    );
  };

  async function survey(deadline: number): Promise<void> {
    for (const delivery of await deliveriesOf(store.db, jid)) {
      const id = delivery.minion;
      if (!waiting.has(id) || mayStillAnswer(delivery) || (await tellReturn(id))) continue;
      waiting.delete(id);
      await tell({ kind: 'absent', id, standing: standingOf(delivery.status, { deadline }) });
    }
  }

  try {
    for (let surveyAt = 0; waiting.size > 0 && !caller.signal.aborted;) {
      let returnsOnly = true;
      for (const id of changed) {
        changed.delete(id);
        if (waiting.has(id) && !(await tellReturn(id))) returnsOnly = false;
      }
      if (!returnsOnly) surveyAt = Math.min(surveyAt, performance.now() + SURVEY_MS / 10);
      if (performance.now() >= surveyAt) {
        await survey(job.deadline);
        surveyAt = performance.now() + SURVEY_MS;
      }
      if (waiting.size === 0 || changed.size > 0) continue;
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, surveyAt - performance.now());
        wake = () => resolve(clearTimeout(timer));
      });
    }
  } finally {
    stopObserving();
  }
}
