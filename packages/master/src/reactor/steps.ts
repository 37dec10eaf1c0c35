import { setTimeout as wait } from 'node:timers/promises';
import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import { formatPlace } from '@brine/common/errors/source-error.ts';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import { newJid } from '@brine/common/protocol/jid.ts';
import { someOf } from '@brine/common/text/some-of.ts';
import { REACTOR } from '../access/principal.ts';
import { UNJUDGED } from '../client/answers.ts';
import { valueOf } from '../jobs/describe.ts';
import { launchRunner } from '../operations/launch-runner.ts';
import { queuedEvent, rendering, step as stepSchema } from '../render/reactor/work.ts';
import type { Rendering, Step } from '../render/reactor/work.ts';
import type { Database } from '../store/schema.ts';
import { admit, historyOf, linkOf } from './causes.ts';
import { faultOf } from './claimed-run.ts';
import type { FaultReporter } from './fault-reporter.ts';
import { LoopGuard } from './loop-guard.ts';
import type { ReactorParts } from './parts.ts';
import { addReaction, findReaction, takeReaction, type ReactionRow } from './queries.ts';
import { minionIn, ROW_WEIGHT } from './queue.ts';

/** Long enough for a minion whose master has died to reach another. */
const DELIVER_WITHIN_MS = 30_000;
const MAX_REACTIONS = 9999;
const MAX_SHOWN = 1000;
const FOLLOW_MS = 1000;
/** Such a runner may have had its effect, so it is not started again. */
const UNSEEN = 'its process ended without a result, so it may not have finished';

/** Thrown within the transaction that stores a job, to cancel that job. */
class Withheld extends Error {
  /** Says why, unless the step has simply been done already. */
  constructor(readonly report?: () => void) {
    super();
  }
}

const stepIn = (row: ReactionRow): Step => conform(stepSchema, decode(row.work));

/** Moves a queued row to its next stage. The row is deleted in the commit that has its effect. */
export class Steps {
  stopped = false;
  readonly #loopGuard: LoopGuard;

  constructor(
    private readonly parts: ReactorParts,
    private readonly reporter: FaultReporter,
  ) {
    this.#loopGuard = new LoopGuard(parts.config.reactor_max_echoes);
  }

  /** Deletes a row that leads to nothing more, and then reports why. */
  async #end(row: ReactionRow, report: () => void): Promise<void> {
    if (await this.parts.store.write((db) => takeReaction(db, row))) report();
  }

  #fault(step: Step, why: string): void {
    const { tag, fun, ...place } = linkOf(step);
    this.reporter.fault(tag, `${formatPlace(place)}: ${fun}: ${why}`);
  }

  /** Replaces an event with its reactions. */
  async render(row: ReactionRow): Promise<void> {
    const { store, renderPool } = this.parts;
    const sent = decode(row.work);
    const { tag, data, files, jid, call } = conform(queuedEvent, sent);
    const failed = (why: string): Rendering => ({
      reactions: [],
      faults: [`${files.join(', ')}: ${why}`],
    });
    let rendered = await renderPool.react(sent).then(
      (value) => conform(rendering, value),
      (error) => failed(messageOf(error)),
    );
    if (this.stopped) return;
    if (rendered.reactions.length > MAX_REACTIONS)
      rendered = failed(`over the limit of ${MAX_REACTIONS} reactions to one event`);
    await store.write(async (db) => {
      if (!(await takeReaction(db, row))) return;
      const history = (await historyOf(db, jid)) ?? { root: row.id, before: [] };
      const origin = { ...history, tag, traced: jid !== undefined, call, minion: minionIn(data) };
      for (const [i, reaction] of rendered.reactions.entries()) {
        const work = encode({ ...origin, reaction } satisfies Step);
        const id = `${row.id}.${String(i).padStart(4, '0')}`;
        const stage = reaction.kind === 'local' ? 'job' : 'runner';
        await addReaction(db, { ...row, id, stage, work, weight: work.length + ROW_WEIGHT });
      }
      for (const fault of rendered.faults) store.afterCommit(() => this.reporter.fault(tag, fault));
    });
  }

  /** Within a write: takes the row, and records the step as the cause of `jid`. */
  async #begin(
    db: Database,
    row: ReactionRow,
    step: Step,
    jid: string,
    hosts: number,
  ): Promise<Withheld | undefined> {
    if (!(await takeReaction(db, row))) return new Withheld();
    if (await this.#loopGuard.refuses(db, step, hosts)) {
      const why = 'reactor_max_echoes: its events keep coming back, so it rests for a minute';
      return new Withheld(() => this.reporter.loop([linkOf(step)], why));
    }
    const maxRepeats = this.parts.config.reactor_max_repeats;
    const loop = await admit(db, step, { jid, hosts, maxRepeats });
    return loop && new Withheld(() => this.reporter.loop(loop, 'reactor_max_repeats'));
  }

  async publish(row: ReactionRow): Promise<void> {
    const { operations, log } = this.parts;
    const step = stepIn(row);
    const { reaction } = step;
    if (reaction.kind !== 'local') return;
    const request = {
      ...reaction.target,
      calls: [reaction.call],
      secrets: reaction.secrets,
      returnTo: reaction.returnTo,
      metadata: reaction.metadata,
      timeoutMs: DELIVER_WITHIN_MS,
      deliverWithinMs: DELIVER_WITHIN_MS,
    };
    try {
      const { jid, fault, unjudged } = await operations.publish(
        REACTOR,
        request,
        async (db, stored, minions) => {
          const withheld = await this.#begin(db, row, step, stored, minions.length);
          if (withheld) throw withheld;
        },
      );
      if (unjudged.length > 0) this.#fault(step, `left out, as ${UNJUDGED}: ${someOf(unjudged)}`);
      if (jid !== null) return log.debug(`reactor: ${step.tag} led to job ${jid}`);
      const why = fault ?? `no minions match ${String(request.target).slice(0, MAX_SHOWN)}`;
      await this.#end(row, () => this.#fault(step, why));
    } catch (error) {
      if (!(error instanceof Withheld)) throw error;
      await this.#end(row, () => error.report?.());
    }
  }

  /**
   * A process cannot be started within a commit. So the row stays a `runner` until that process
   * claims it: a runner that never began is launched again, and one that began is not.
   */
  async launch(row: ReactionRow): Promise<void> {
    const { store } = this.parts;
    const step = stepIn(row);
    const jid = row.jid ?? newJid();
    if (!row.jid) {
      const withheld = await store.write(
        async (db) =>
          (await this.#begin(db, row, step, jid, 1)) ?? addReaction(db, { ...row, jid }),
      );
      if (withheld) return withheld.report?.();
    }
    const { call, secrets } = step.reaction;
    const order = { call, secrets, principal: { ...REACTOR, cause: jid }, jid };
    const outcome = await launchRunner(this.parts, { ...order, reaction: row.id });
    if (this.stopped || outcome.alreadyClaimed) return;
    const left = await findReaction(store.db, row.id);
    const fault = faultOf(outcome);
    if (left?.stage === 'runner') throw new BrineError(fault ?? 'its runner did not begin');
    if (left) await this.#end(left, () => fault && this.#fault(step, fault));
  }

  /** Looks once at a runner that another master launched, and reports it if it has failed or died. */
  async follow(row: ReactionRow): Promise<void> {
    if (row.fault) return this.giveUp(row, row.fault);
    if ((row.lease ?? 0) < Date.now()) return this.giveUp(row, UNSEEN);
    await wait(FOLLOW_MS);
  }

  giveUp(row: ReactionRow, why: string): Promise<void> {
    const step = stepSchema.safeParse(valueOf(row.work).value).data;
    return this.#end(row, () =>
      step ? this.#fault(step, why) : this.reporter.fault(`an event of ${row.source}`, why),
    );
  }
}
