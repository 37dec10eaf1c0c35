import { Limiter } from '@brine/common/async/limiter.ts';
import { TokenBucket } from '@brine/common/async/token-bucket.ts';
import type { Loaded } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { warnOnce } from '@brine/common/log/log.ts';
import { encode } from '@brine/common/protocol/codec.ts';
import { MAX_PAYLOAD_BYTES } from '@brine/common/protocol/limits.ts';
import type { peerService } from '@brine/common/protocol/peers.ts';
import type { Answer, Ask } from '@brine/common/protocol/service.ts';
import { compileTarget } from '@brine/common/targeting/matcher.ts';
import { remembered } from '@brine/common/values/remember.ts';
import { passGate, type Action } from '../access/gate.ts';
import { PeerGrants } from '../access/peer-grants.ts';
import type { Principal } from '../access/principal.ts';
import type { JobNews } from '../control/service.ts';
import { isUnderWay, noteFired } from '../events/queries.ts';
import { inheritCause } from '../jobs/causes.ts';
import { specOf } from '../jobs/describe.ts';
import { specFor, type JobParts } from '../jobs/publisher.ts';
import { watchJob } from '../jobs/watch.ts';
import { findJob } from '../store/jobs.ts';
import type { Database } from '../store/schema.ts';
import { launchRunner } from './launch-runner.ts';
import { describePublication } from './operations.ts';

type Request<Name extends keyof typeof peerService> = Ask<typeof peerService, Name>;
type Reply<Name extends keyof typeof peerService> = Answer<typeof peerService, Name>;

export interface PeerParts extends JobParts {
  readonly loaded: Loaded<MasterConfig>;
}

/** Each is a process. */
const RUNNERS_AT_ONCE = 16;
/** Each refusal is stored, and a minion needs no grant to be refused. */
const [REFUSALS_PER_SECOND, REFUSAL_BURST] = [1 / 60, 100];

async function refuseRepeat(db: Database, id: string, token: string): Promise<void> {
  if (await noteFired(db, id, token)) return;
  throw new BrineError(
    'the connection was lost after the master had taken the request, so it is not repeated',
  );
}

/** What the master does for a minion's `publish` functions. */
export class PeerOperations {
  readonly #grants: PeerGrants;
  readonly #runners = new Limiter(RUNNERS_AT_ONCE);
  readonly #refusals = new Map<string, TokenBucket>();

  constructor(private readonly parts: PeerParts) {
    this.#grants = new PeerGrants(parts.config);
  }

  async #principal(id: string, jid: string | null): Promise<Principal> {
    const cause =
      jid !== null && (await isUnderWay(this.parts.store.db, jid, id)) ? jid : undefined;
    return { user: id, via: 'peer', cause };
  }

  async #pass(principal: Principal, action: Action): Promise<void> {
    const { user } = principal;
    const create = (): TokenBucket => new TokenBucket(REFUSALS_PER_SECOND, REFUSAL_BURST);
    if (action.granted || remembered(this.#refusals, user, create).take())
      return passGate(this.parts, principal, action);
    warnOnce(this.parts.log, `${user} is refused as a peer too often for each time to be recorded`);
    throw new BrineError(`the master's peer and peer_run do not let ${user} do this`);
  }

  /** The minions to send the job to, or undefined unless `peer` grants every call on all of them. */
  async #grantedMinions(
    id: string,
    request: Request<'peerPublish'>,
  ): Promise<string[] | undefined> {
    const { config, publisher } = this.parts;
    const limits = request.calls.map(({ fun }) => this.#grants.targetsFor(id, fun));
    if (limits.some((targets) => targets.length === 0)) return undefined;
    const { nodegroups } = config;
    // This throws for a pattern on pillar, by which a minion could spell out another's secrets.
    compileTarget(request.target, request.targetType, { nodegroups, exactPillar: true });
    const { minions, fault } = await publisher.resolve(request);
    if (fault !== undefined) throw new BrineError(fault);
    for (const targets of limits.filter((each) => !each.includes('*'))) {
      const outside = new Set(minions);
      for (const target of targets) {
        const allowed = await publisher.resolve({ target, targetType: 'compound' });
        for (const minion of allowed.minions) outside.delete(minion);
      }
      if (outside.size > 0) return undefined;
    }
    return minions;
  }

  async publish(id: string, request: Request<'peerPublish'>): Promise<Reply<'peerPublish'>> {
    const principal = await this.#principal(id, request.jid);
    const minions = await this.#grantedMinions(id, request);
    await this.#pass(principal, {
      operation: 'publish',
      effect: 'changes',
      subjects: [describePublication(request)],
      granted: minions !== undefined,
    });
    if (!minions?.length) return { jid: null, minions: [] };
    // The target is not matched again, as it might then match a minion that was not checked.
    const { jid } = await this.parts.dispatcher.dispatch(specFor(principal, request), minions, {
      withinMs: request.timeoutMs,
      awaitOffline: false,
      missing: [],
      async inSameTransaction(db, sent) {
        await refuseRepeat(db, id, request.token);
        await inheritCause(db, principal.cause, sent);
      },
    });
    return { jid, minions };
  }

  async returns(id: string, request: Request<'peerReturns'>): Promise<Reply<'peerReturns'>> {
    const { jid, timeoutMs } = request;
    const job = await findJob(this.parts.store.db, jid);
    const spec = job && specOf(job);
    await this.#pass(await this.#principal(id, null), {
      operation: 'watch',
      effect: 'reads',
      subjects: [jid],
      granted: spec?.via === 'peer' && spec.user === id,
    });
    const returns: Reply<'peerReturns'> = [];
    let bytes = 0;
    await watchJob(this.parts, jid, {
      signal: AbortSignal.timeout(timeoutMs),
      // So that no progress is sent.
      backlog: Infinity,
      async send(batch) {
        for (const news of batch as JobNews[]) {
          if (news.kind !== 'return') continue;
          bytes += news.value.length;
          if (bytes > MAX_PAYLOAD_BYTES)
            throw new BrineError(`the returns of job ${jid} are over ${MAX_PAYLOAD_BYTES} bytes`);
          returns.push(news);
        }
      },
    });
    return returns;
  }

  async run(id: string, request: Request<'peerRun'>): Promise<Reply<'peerRun'>> {
    const { call, secrets, token } = request;
    const asker = await this.#principal(id, request.jid);
    await this.#pass(asker, {
      operation: 'runner',
      effect: 'changes',
      subjects: [call.fun],
      granted: this.#grants.mayRun(id, call.fun),
    });
    await this.parts.store.write((db) => refuseRepeat(db, id, token));
    const principal: Principal = { ...asker, via: 'peer_run' };
    const outcome = await this.#runners.run(() =>
      launchRunner(this.parts, { call, secrets, principal }),
    );
    const encoded = encode(outcome.value);
    if (encoded.length > MAX_PAYLOAD_BYTES)
      throw new BrineError(`the value of ${call.fun} is over ${MAX_PAYLOAD_BYTES} bytes`);
    return { value: encoded, retcode: outcome.retcode, secrets: outcome.secrets };
  }
}
